package authorization

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Concealing passes a stream's failure through Conceal.
func Concealing(stream column.Stream) column.Stream { return concealing{stream} }

type concealing struct{ column.Stream }

func (c concealing) Next() (_ *column.Batch, err error) {
	defer func() { err = Conceal(err) }()
	defer fault.Recover(&err)
	return c.Stream.Next()
}
