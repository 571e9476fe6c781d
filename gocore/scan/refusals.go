package scan

import (
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// CheckAccess refuses every read of a table whose rows a catalog must authorize. Package table asks the catalog,
// if there is one to ask.
func CheckAccess(stored, dynamic spec.Options) error {
	for _, options := range []spec.Options{stored, dynamic} {
		read := options.Reader()
		if option.QueryAuth.Get(read) {
			return fault.Unsupported.Errorf("query-auth.enabled is set: only a REST catalog can say which rows you may see; " +
				"open the table by its name in that catalog, which must not keep it as an external table")
		}
		if err := read.Err(); err != nil {
			return err
		}
	}
	return nil
}

// checkReadable refuses a table whose rows need a feature that this client lacks.
func checkReadable(schema *spec.Schema, dynamic spec.Options) error {
	if r := option.FirstRefusal(option.Reading, schema.Options, dynamic); r != nil {
		return fault.Unsupported.Errorf("the option %s=%s is not supported; %s", r.Key, r.Value, r.Remedy)
	}
	if key := option.FirstDifference(option.FixedForReads, schema.Options, schema.Options.With(dynamic)); key != "" {
		return fault.InvalidArgument.Errorf(
			"the option %s says what the stored rows mean, so it cannot differ for one read; leave it out", key)
	}
	for _, field := range schema.Fields {
		if opaque := field.Type.FirstOpaque(); opaque != nil {
			return fault.Unsupported.Errorf(
				"the column %q has the type %s, which is not supported; read the table with Java Paimon", field.Name, opaque)
		}
	}
	return nil
}
