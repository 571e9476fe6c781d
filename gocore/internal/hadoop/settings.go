package hadoop

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hadoopconf"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Hadoop's settings that messages name.
const (
	keyFallback         = "ipc.client.fallback-to-simple-auth-allowed"
	keyPrincipalPattern = "dfs.namenode.kerberos.principal.pattern"
	keyDataProtection   = "dfs.data.transfer.protection"
)

// settings are all that tells one client from another.
type settings struct {
	// nameNodes has their addresses, with spaces between.
	nameNodes string
	// user is the name that a cluster without Kerberos takes on trust.
	user string

	useKerberos, maySkipKerberos   bool
	credentials                    kerberos.Source
	principal, principalPattern    string
	callProtection, dataProtection kerberos.Protection
	// plainDataNodes is set if the data nodes of a cluster with Kerberos do without SASL.
	plainDataNodes bool

	connectTimeout, callTimeout, dataTimeout time.Duration
	callRetries                              retry.Policy
	useHostNames                             bool
	// blockSize and replication are 0 for the cluster's own.
	blockSize, replication, umask int64
}

// Clusters finds the clusters that some options and Hadoop's configuration files describe.
type Clusters struct {
	conf   *hadoopconf.Conf
	common settings
	// attempts and firstWait are 0 unless they are set.
	attempts  int64
	firstWait time.Duration
}

// Configure reads and checks the settings. It contacts nothing.
func Configure(options map[string]string) (*Clusters, error) {
	conf, err := hadoopconf.Load(options)
	if err != nil {
		return nil, err
	}
	r := &settingsReader{conf: conf}
	c := &Clusters{conf: conf}
	c.attempts = r.count("dfs.client.failover.max.attempts")
	c.firstWait = r.milliseconds("dfs.client.failover.sleep.base.millis")
	c.common = settings{
		connectTimeout: cmp.Or(r.milliseconds("ipc.client.connect.timeout"), 20*time.Second),
		callTimeout:    cmp.Or(r.milliseconds("ipc.client.rpc-timeout.ms"), 2*time.Minute),
		dataTimeout:    cmp.Or(r.milliseconds("dfs.client.socket-timeout"), time.Minute),
		useHostNames:   r.flag("dfs.client.use.datanode.hostname"),
		blockSize:      r.blockSize(),
		replication:    r.count("dfs.replication"),
		umask:          r.umask(),
		dataProtection: r.protection(keyDataProtection),
	}
	r.readIdentity(&c.common, options)
	return c, r.err
}

// settingsReader keeps the first error.
type settingsReader struct {
	conf *hadoopconf.Conf
	err  error
}

func (r *settingsReader) refuse(key, wanted string) {
	r.err = cmp.Or(r.err, fault.InvalidArgument.Errorf("Hadoop's setting %s must be %s", key, wanted))
}

func (r *settingsReader) flag(key string) bool {
	value, err := r.conf.Bool(key, false)
	r.err = cmp.Or(r.err, err)
	return value
}

// count returns 0 for a number below it, by which Hadoop means "no limit" or "the default".
func (r *settingsReader) count(key string) int64 {
	const largest = 1 << 31
	value, err := r.conf.Int(key, 0)
	r.err = cmp.Or(r.err, err)
	return min(max(value, 0), largest)
}

func (r *settingsReader) milliseconds(key string) time.Duration {
	return time.Duration(r.count(key)) * time.Millisecond
}

func (r *settingsReader) blockSize() int64 {
	const key = "dfs.blocksize"
	text := cmp.Or(r.conf.Get(key), r.conf.Get("dfs.block.size"))
	if text == "" {
		return 0
	}
	size, ok := spec.ParseSize(text)
	if !ok || size <= 0 || size%chunkSize != 0 {
		r.refuse(key, "a size such as 128m, and a multiple of 512")
	}
	return size
}

// umask reads the bits to take away, as in 027, or those to allow, as in u=rwx,g=rx,o=.
func (r *settingsReader) umask() int64 {
	const key = "fs.permissions.umask-mode"
	text := cmp.Or(r.conf.Get(key), "022")
	if mask, err := strconv.ParseUint(text, 8, 9); err == nil {
		return int64(mask)
	}
	classes := map[rune]int64{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777}
	rights := map[rune]int64{'r': 0o444, 'w': 0o222, 'x': 0o111}
	bitsOf := func(letters string, meanings map[rune]int64) (bits int64) {
		for _, letter := range strings.TrimSpace(letters) {
			if meanings[letter] == 0 {
				r.refuse(key, "a mask such as 022 or u=rwx,g=rx,o=")
			}
			bits |= meanings[letter]
		}
		return bits
	}
	mask := int64(0o777)
	for clause := range strings.SplitSeq(text, ",") {
		who, what, _ := strings.Cut(clause, "=")
		mask &^= bitsOf(cmp.Or(who, "a"), classes) & bitsOf(what, rights)
	}
	return mask
}

// protection takes whatever the server asks for, unless it is set.
func (r *settingsReader) protection(key string) kerberos.Protection {
	accepted, ok := kerberos.ParseProtection(r.conf.List(key))
	if !ok {
		r.refuse(key, "authentication, integrity or privacy")
	}
	return accepted
}

func (r *settingsReader) readIdentity(s *settings, options map[string]string) {
	const key = "hadoop.security.authentication"
	method := strings.ToLower(cmp.Or(r.conf.Get(key), "simple"))
	if method != "simple" && method != "kerberos" {
		r.refuse(key, "simple or kerberos")
	}
	if os.Getenv("HADOOP_PROXY_USER") != "" {
		r.err = cmp.Or(r.err, fault.Unsupported.Errorf("proxy users are not supported; unset HADOOP_PROXY_USER"))
	}
	s.user = hadoopconf.User()
	s.useKerberos = method == "kerberos" || kerberos.IsAskedFor(options)
	if !s.useKerberos {
		if s.user == "" {
			r.err = cmp.Or(r.err, fault.InvalidArgument.Errorf("this process has no user name; set HADOOP_USER_NAME"))
		}
		return
	}
	login, err := kerberos.NewLogin(options)
	if err != nil {
		r.err = cmp.Or(r.err, err)
		return
	}
	s.credentials = login.Source
	s.maySkipKerberos = method != "kerberos" || r.flag(keyFallback)
	s.principal = r.conf.Get("dfs.namenode.kerberos.principal")
	s.principalPattern = r.conf.Get(keyPrincipalPattern)
	s.callProtection = r.protection("hadoop.rpc.protection")
	s.plainDataNodes = r.conf.Get(keyDataProtection) == "" && r.flag("ignore.secure.ports.for.testing")
}
