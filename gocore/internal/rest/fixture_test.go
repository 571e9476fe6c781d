package rest_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/catalog/catalogtest"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/resttest"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

var (
	keepOne    = maintain.Retention{RetainMin: new(int64(1)), RetainMax: new(int64(1))}
	definition = catalog.Definition{
		Fields:  []types.Field{{Name: "id", Type: types.Of(types.BigInt)}},
		Options: spec.Options{"commit.min-retry-wait": "1 ms", "commit.max-retry-wait": "1 ms"},
	}
)

func init() { api.DefaultPatience.FirstRetry = time.Millisecond }

func TestTheRESTCatalogKeepsTheContract(t *testing.T) {
	catalogtest.Run(t, catalogtest.Subject{New: func(t *testing.T) *catalog.Catalog { return start(t).direct }})
}

// meddler stands between a client and the server. Each call of forward gives the server the request.
type meddler func(r *http.Request, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder

// fixture is one server with two ways in.
type fixture struct {
	*testing.T
	server http.Handler
	// direct is never meddled with, and shaky is.
	direct, shaky *catalog.Catalog
	meddler       atomic.Pointer[meddler]
}

func start(t *testing.T) *fixture {
	f := &fixture{T: t, server: resttest.New(t.TempDir())}
	f.meddle(nil)
	f.direct, f.shaky = f.connect(f.server), f.connect(http.HandlerFunc(f.serveMeddled))
	return f
}

func (f *fixture) connect(handler http.Handler) *catalog.Catalog {
	server := httptest.NewServer(handler)
	f.Cleanup(server.Close)
	c, err := catalog.Open(f.Context(), "", resttest.Options(server.URL))
	require.NoError(f, err)
	return c
}

func (f *fixture) meddle(m meddler) { f.meddler.Store(&m) }

func anyRequest(*http.Request) bool { return true }
func changes(r *http.Request) bool  { return r.Method != http.MethodGet }
func commits(r *http.Request) bool  { return strings.HasSuffix(r.URL.Path, "/commit") }

// meddleOnce meddles with the request at a position from now on, among some chosen ones. The function that it returns
// says which request that was, or "" if there was none.
func (f *fixture) meddleOnce(position int64, among func(*http.Request) bool, m meddler) func() string {
	var seen atomic.Int64
	var struck atomic.Value
	struck.Store("")
	f.meddle(func(r *http.Request, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if !among(r) || seen.Add(1)-1 != position {
			return forward()
		}
		struck.Store(r.Method + " " + r.URL.Path)
		return m(r, forward)
	})
	return func() string { return struck.Load().(string) }
}

func (f *fixture) serveMeddled(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	forward := func() *httptest.ResponseRecorder { return f.ask(r.Method, r.RequestURI, body) }
	var answer *httptest.ResponseRecorder
	if m := *f.meddler.Load(); m != nil {
		answer = m(r, forward)
	} else {
		answer = forward()
	}
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func (f *fixture) ask(method, path string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+resttest.Token)
	answer := httptest.NewRecorder()
	f.server.ServeHTTP(answer, request)
	return answer
}

func status(code int) *httptest.ResponseRecorder {
	return &httptest.ResponseRecorder{Code: code, Body: &bytes.Buffer{}}
}

// create makes a table with the commits of some ids, and opens it both ways.
func (f *fixture) create(name string, ids ...int64) (direct, shaky *table.Table) {
	direct, err := f.direct.CreateTable(f.Context(), name, definition)
	require.NoError(f, err)
	for _, id := range ids {
		require.NoError(f, f.commit(direct, write.Overwrite, id))
	}
	shaky, err = f.shaky.Table(f.Context(), name)
	require.NoError(f, err)
	return direct, shaky
}

// tagOnServer makes a tag that has no file.
func (f *fixture) tagOnServer(table, tag string, snapshot int64) {
	body := fmt.Appendf(nil, `{"tagName": %q, "snapshotId": %d}`, tag, snapshot)
	require.Equal(f, http.StatusOK, f.ask(http.MethodPost, "/v1/paimon/databases/db/tables/"+table+"/tags", body).Code)
}

func (f *fixture) commit(to *table.Table, operation write.Operation, id int64) error {
	text := strings.NewReader(fmt.Sprintf(`{"id": %d}`, id))
	rows := array.NewJSONReader(text, types.ArrowSchema(definition.Fields))
	defer rows.Release()
	_, err := to.Write(f.Context(), rows, write.Request{Operation: operation})
	return err
}

// ids reads a table, with some options as key and value in turn.
func (f *fixture) ids(name string, option ...string) []int64 {
	options := map[string]string{}
	if len(option) > 0 {
		options[option[0]] = option[1]
	}
	opened, err := f.direct.TableWith(f.Context(), name, options)
	require.NoError(f, err)
	rows, err := opened.Scan(f.Context(), scan.Request{Columns: []string{"id"}})
	require.NoError(f, err)
	reader, err := rows.Records(f.Context())
	require.NoError(f, err)
	defer reader.Release()
	ids := []int64{}
	for reader.Next() {
		ids = append(ids, reader.RecordBatch().Column(0).(*array.Int64).Int64Values()...)
	}
	require.NoError(f, reader.Err())
	return ids
}
