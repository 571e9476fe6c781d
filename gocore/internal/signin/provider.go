package signin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// providers maps the digest of an identity and its environment to their provider. Keys and tokens are slow to get,
// and serve every table.
var providers sync.Map

// Provider returns the process's one provider for an identity, which is a value without pointers that holds all that
// makes it differ. A change to a variable that starts with one of the prefixes makes it another identity.
func Provider(
	identity any, prefixes []string, fetch func(context.Context) (storage.Credentials, error),
) *storage.CredentialProvider {
	variables := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	slices.Sort(variables)
	digest := sha256.Sum256(fmt.Appendf(nil, "%#v %q", identity, variables))
	provider, _ := providers.LoadOrStore(digest, storage.NewCredentialProvider(fetch))
	return provider.(*storage.CredentialProvider)
}

// Await is for a library that takes no context. Once ctx has ended, its work goes on until its own time-outs.
func Await[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan struct{})
	wait := parallel.Go(func() (err error) {
		defer close(done)
		result, err = work()
		return err
	})
	select {
	case <-done:
		err := wait()
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
