package examples_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/table"
)

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64},
	{Name: "status", Type: arrow.BinaryTypes.String, Nullable: true},
}, nil)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write commits some rows, which are given as JSON. Any Arrow reader would do.
func write(ctx context.Context, orders *table.Table, operation table.Operation, rows string) {
	reader := array.NewJSONReader(strings.NewReader(rows), schema)
	defer reader.Release()
	must(orders.Write(ctx, reader, table.WriteRequest{Operation: operation}))
}

// show prints the columns of each of a scan's record batches.
func show(ctx context.Context, scan *table.Scan) {
	reader := must(scan.Records(ctx))
	defer reader.Release()
	for reader.Next() {
		fmt.Println(reader.RecordBatch().Columns())
	}
	if err := reader.Err(); err != nil {
		panic(err)
	}
}

// newOrders makes a table with three commits, in a warehouse that remove takes away again.
func newOrders(ctx context.Context) (orders *table.Table, remove func()) {
	directory := must(os.MkdirTemp("", "warehouse"))
	warehouse := must(catalog.Open(ctx, directory, nil))
	orders = must(warehouse.CreateTable(ctx, "shop.orders", must(catalog.DefinitionOf(schema, "id"))))

	write(ctx, orders, table.Upsert, `{"id": 1, "status": "placed"} {"id": 2, "status": "placed"}`)
	write(ctx, orders, table.Upsert, `{"id": 1, "status": "paid"}`)
	write(ctx, orders, table.Delete, `{"id": 2, "status": null}`)
	return orders, func() { _ = os.RemoveAll(directory) }
}

func Example_read() {
	ctx := context.Background()
	orders, remove := newOrders(ctx)
	defer remove()

	show(ctx, must(orders.Scan(ctx, table.ScanRequest{})))
	show(ctx, must(orders.Scan(ctx, table.ScanRequest{Snapshot: new(int64(1)), Columns: []string{"id"}})))
	show(ctx, must(orders.AuditLog(ctx, table.ScanRequest{Filter: table.Where("id < 10")})))
	// Output:
	// [[1] ["paid"]]
	// [[1 2]]
	// [["+I" "-D"] [1 2] ["paid" (null)]]
}

func Example_deleteByCondition() {
	ctx := context.Background()
	orders, remove := newOrders(ctx)
	defer remove()

	paid := must(orders.Scan(ctx, table.ScanRequest{Filter: table.Where("status = 'paid'")}))
	write(ctx, orders, table.Upsert, `{"id": 1, "status": "disputed"}`)
	_, err := orders.WriteScan(ctx, paid, table.WriteRequest{Operation: table.Delete})
	fmt.Println("conflict:", errors.Is(err, table.ErrCommitConflict))
	// Output: conflict: true
}

func Example_stageAndPublish() {
	ctx := context.Background()
	orders, remove := newOrders(ctx)
	defer remove()

	var staged []*table.StagedWrite
	for position, rows := range []string{`{"id": 3, "status": "placed"}`, `{"id": 3, "status": "paid"}`} {
		// This part could run on another machine.
		reader := array.NewJSONReader(strings.NewReader(rows), schema)
		request, options := table.WriteRequest{Operation: table.Upsert}, table.StageOptions{Position: position}
		message := must(json.Marshal(must(orders.Stage(ctx, reader, request, options))))
		reader.Release()

		var received table.StagedWrite
		if err := json.Unmarshal(message, &received); err != nil {
			panic(err)
		}
		staged = append(staged, &received)
	}
	fmt.Println("committed as", must(orders.Publish(ctx, staged...)).VisibleAt)
	show(ctx, must(orders.Scan(ctx, table.ScanRequest{Filter: table.Where("id = 3")})))
	// Output:
	// committed as 4
	// [[3] ["paid"]]
}

func Example_expireSnapshots() {
	ctx := context.Background()
	orders, remove := newOrders(ctx)
	defer remove()

	keepOne := table.Retention{RetainMin: new(int64(1)), RetainMax: new(int64(1))}
	fmt.Println("would expire", must(orders.PlanExpiry(ctx, keepOne)).IDs)
	fmt.Println("expired", must(orders.ExpireSnapshots(ctx, keepOne)).IDs)
	// Output:
	// would expire [1 2]
	// expired [1 2]
}
