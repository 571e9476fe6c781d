package oss

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/osstest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/httpfault"
)

func inHome(t *testing.T, name, content string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	require.NoError(t, os.Mkdir(filepath.Dir(filepath.Join(home, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
}

func TestEachSourceOfKeysIsFound(t *testing.T) {
	f := start(t)
	f.put("f")
	key := f.Issue()
	// One file system serves them all, as it must follow a change of the environment.
	fs := f.connect(withoutKeys)
	for name, provide := range map[string]func(*testing.T){
		"the variables of OSS": func(t *testing.T) {
			t.Setenv("OSS_ACCESS_KEY_ID", key.ID)
			t.Setenv("OSS_ACCESS_KEY_SECRET", key.Secret+"\r\n")
			t.Setenv("OSS_SESSION_TOKEN", key.Token)
		},
		"the variables of Alibaba Cloud": func(t *testing.T) {
			t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", key.ID+" ")
			t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET", key.Secret)
			t.Setenv("ALIBABA_CLOUD_SECURITY_TOKEN", key.Token)
		},
		"a profile of the command line": func(t *testing.T) {
			t.Setenv("ALIBABA_CLOUD_PROFILE", "lake")
			inHome(t, ".aliyun/config.json", fmt.Sprintf(`{"current": "other", "profiles": [{"name": "lake",
				"mode": "AK", "access_key_id": %q, "access_key_secret": %q}]}`, osstest.KeyID, osstest.Secret))
		},
		"the file of the SDKs": func(t *testing.T) {
			inHome(t, ".alibabacloud/credentials", fmt.Sprintf(
				"[default]\r\ntype = access_key\r\naccess_key_id = %s\r\naccess_key_secret = %s\r\n",
				osstest.KeyID, osstest.Secret))
		},
		"a service": func(t *testing.T) { t.Setenv("ALIBABA_CLOUD_CREDENTIALS_URI", f.url+"/_admin/credentials") },
	} {
		t.Run(name, func(t *testing.T) {
			require.ErrorContains(t, f.read(fs), "no source of Alibaba Cloud credentials gave any")
			provide(t)
			require.NoError(t, f.read(fs))
		})
	}
}

func TestOptionsComeBeforeTheEnvironment(t *testing.T) {
	f := start(t)
	f.put("f")
	t.Setenv("OSS_ACCESS_KEY_ID", "other")
	t.Setenv("OSS_REGION", "cn-beijing")
	t.Setenv("OSS_ENDPOINT", f.url+"/not/this")
	require.NoError(t, f.read(f.connect(options{"fs.oss.region": ""})))
	assert.ErrorContains(t, f.read(f.connect(withoutKeys)), "set both of the variables")

	t.Setenv("OSS_REGION", osstest.Region)
	t.Setenv("OSS_ENDPOINT", f.url)
	require.NoError(t, f.read(f.connect(options{"fs.oss.endpoint": "", "fs.oss.region": ""})))
}

func TestKeysAreFoundInCoreSiteBelowTheOptions(t *testing.T) {
	f, dir := start(t), t.TempDir()
	f.put("f")
	site := "<configuration>"
	// Hadoop allows parts as small as these, and an empty value.
	lax := options{"fs.oss.multipart.upload.size": "102400", "fs.oss.server-side-encryption": ""}
	for key, value := range f.options(lax) {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", key, value)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(site+"</configuration>"), 0o600))
	t.Setenv("HADOOP_CONF_DIR", dir)
	require.NoError(t, f.read(f.connectWith(storage.Config{})))
	own := options{"fs.oss.accessKeyId": "own", "fs.oss.accessKeySecret": "own"}
	assert.ErrorContains(t, f.read(f.connectWith(storage.Config{Options: own})), "InvalidAccessKeyId")
}

func TestABrokenProfileIsNotQuoted(t *testing.T) {
	f := start(t)
	inHome(t, ".aliyun/config.json", `{"profiles": [{"access_key_secret": "hunter2"`)
	err := f.read(f.connect(withoutKeys))
	require.ErrorIs(t, err, fault.Storage)
	assert.ErrorContains(t, err, "~/.aliyun/config.json")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestKeysThatWereFoundAreSharedAndRenewedOnce(t *testing.T) {
	f := start(t)
	f.put("f")
	t.Setenv("ALIBABA_CLOUD_CREDENTIALS_URI", f.url+"/_admin/credentials")
	left := f.spoil("/_admin/credentials", 100, httpfault.Served)
	for range 2 {
		require.NoError(t, parallel.ForEach(t.Context(), 8, 8, func(context.Context, int) error {
			return f.read(f.connect(withoutKeys))
		}))
		f.ExpireKeys()
	}
	assert.EqualValues(t, 98, left.Load())
}

func TestWaitingForKeysCanBeCancelled(t *testing.T) {
	f := start(t)
	t.Setenv("ALIBABA_CLOUD_CREDENTIALS_URI", f.url+"/_admin/credentials")
	ctx, cancel := context.WithCancel(t.Context())
	f.spoil("/_admin/credentials", 1, func(http.ResponseWriter, *http.Request, func(http.ResponseWriter)) {
		cancel()
		<-t.Context().Done()
	})
	_, err := f.connect(withoutKeys).ReadFile(ctx, root+"/f")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestARoleIsAssumed(t *testing.T) {
	f := start(t)
	f.put("f")
	const arn = "acs:ram::1:role/lake"
	sts := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != arn || r.FormValue("AccessKeyId") != "mine" || r.FormValue("RoleSessionName") != "s" {
			http.Error(w, "hunter2", http.StatusForbidden)
			return
		}
		key := f.Issue()
		_ = json.NewEncoder(w).Encode(map[string]options{"Credentials": {
			"AccessKeyId": key.ID, "AccessKeySecret": key.Secret, "SecurityToken": key.Token,
			"Expiration": time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
		}})
	}))
	defer sts.Close()
	// Alibaba's library copies the default transport, which must trust this server.
	usual := http.DefaultTransport
	http.DefaultTransport = sts.Client().Transport
	defer func() { http.DefaultTransport = usual }()

	role := options{
		"fs.oss.accessKeyId": "mine", "fs.oss.assumed.role.arn": arn,
		"fs.oss.assumed.role.session.name": "s", "fs.oss.assumed.role.sts.endpoint": sts.URL,
	}
	fs := f.connect(role)
	require.NoError(t, f.read(fs))
	f.ExpireKeys()
	require.NoError(t, f.read(fs))

	err := f.read(f.connect(role, options{"fs.oss.assumed.role.arn": arn + "-other"}))
	require.ErrorContains(t, err, "STS gave no key for the role")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAPublicBucketNeedsNoKey(t *testing.T) {
	f := start(t)
	f.put("f")
	fs := f.connect(withoutKeys, options{"fs.oss.anonymous": "true"})
	require.ErrorIs(t, f.read(fs), os.ErrPermission)
	f.Publish(osstest.Bucket)
	require.NoError(t, f.read(fs))
}

func TestVendedKeysBringTheirEndpointAndAreRenewedDuringAnUpload(t *testing.T) {
	f := start(t)
	var fetches atomic.Int64
	vended := storage.NewCredentialProvider(func(context.Context) (storage.Credentials, error) {
		fetches.Add(1)
		return storage.Credentials{Options: f.options(f.Issue().Options()), Expires: time.Now().Add(time.Hour)}, nil
	})
	own := options{
		"fs.oss.accessKeyId": "own", "fs.oss.accessKeySecret": "own", "fs.oss.multipart.upload.size": "5M",
		"fs.oss.assumed.role.arn":          "acs:ram::1:role/own",
		"fs.oss.assumed.role.sts.endpoint": strings.TrimPrefix(f.url, "http://"),
	}
	fs := f.connectWith(storage.Config{Options: own, Credentials: vended, AllowUnconditional: true})
	assert.Zero(t, fetches.Load())

	f.spoil("partNumber=2", 1, func(w http.ResponseWriter, _ *http.Request, serve func(http.ResponseWriter)) {
		f.ExpireKeys()
		serve(w)
	})
	require.NoError(t, storage.WriteNew(t.Context(), fs, root+"/large", make([]byte, 6<<20)))
	assert.EqualValues(t, 2, fetches.Load())
	assert.Equal(t, []string{"large"}, f.Keys(osstest.Bucket))
}
