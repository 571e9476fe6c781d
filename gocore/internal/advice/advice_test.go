package advice_test

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
)

func TestAdviceIsInWordsAndSurvivesWrapping(t *testing.T) {
	inner := fault.Missing(fault.Tag, "v1", "try %s", advice.Mode("diff"))
	err := fault.InvalidArgument.Errorf("%w, or %s", fmt.Errorf("reading: %w", inner), advice.Compact)
	require.EqualError(t, err, `reading: try the mode "diff", or a compaction of the table`)
	require.Equal(t, []fault.Advice{advice.Compact, advice.Mode("diff")}, fault.AdviceIn(err))

	var heard []any
	ctx := fault.WithWarnings(context.Background(), func(message string) { heard = append(heard, message) })
	fault.Warn(fault.WithAdvice(ctx, func(a fault.Advice) { heard = append(heard, a) }), "try %s", advice.Compact)
	require.Equal(t, []any{advice.Compact, "try a compaction of the table"}, heard)
}

var python = regexp.MustCompile(
	`(^|[ (])([a-z_.]+\(\)|(mode|between)=|[a-z_]+=(True|False|None)\b|(table|catalog|scan)\.[a-z_]+\()|pyarrow`)

func TestNoMessageSpellsPython(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files++
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				assert.NotRegexp(t, python, text, "%s: say it in words, or with a phrase of package advice", path)
			}
		}
		return nil
	})
	require.NoError(t, err)
	require.Greater(t, files, 100)
}
