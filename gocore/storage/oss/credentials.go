package oss

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/aliyun/credentials-go/credentials/providers"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// accessKey signs requests. The zero one signs nothing.
type accessKey struct{ id, secret, token string }

func keyIn(p *objectstore.Options) accessKey {
	return accessKey{id: p.Text(option.OSSKeyID), secret: p.Text(option.OSSKeySecret), token: p.Text(option.OSSToken)}
}

// identity is what the options say of who signs the requests.
type identity struct {
	key       accessKey
	role      role
	anonymous bool
}

// role is one to assume. service is the host of STS, or empty for the usual one.
type role struct{ arn, session, service string }

// readIdentity goes by the first layer that gives any part of an identity, since a token fits only its own key.
func readIdentity(layers []map[string]string) (identity, error) {
	for _, options := range layers {
		p := objectstore.ReadOptions(option.OSSPrefixes, options)
		i := identity{key: keyIn(p), role: readRole(p), anonymous: p.Flag(option.OSSAnonymous, false)}
		switch {
		case i.key != accessKey{} && (i.key.id == "" || i.key.secret == ""):
			return i, fault.InvalidArgument.Errorf("give both of the options %s and %s, or neither",
				option.OSSKeyID.Key, option.OSSKeySecret.Key)
		case i != identity{} || p.Err() != nil:
			return i, p.Err()
		}
	}
	return identity{}, nil
}

func readRole(p *objectstore.Options) role {
	arn := p.Text(option.OSSRole)
	if arn == "" {
		return role{}
	}
	endpoint := p.Endpoint(option.OSSRoleService, true)
	host, secure := strings.CutPrefix(strings.TrimSuffix(endpoint, "/"), "https://")
	if endpoint != "" && !secure {
		p.Refuse(option.OSSRoleService.Key, "a host, or an https URL")
	}
	return role{arn: arn, session: p.Text(option.OSSRoleSession), service: host}
}

// isFixed reports whether the options are all there is to it.
func (i identity) isFixed() bool { return i.anonymous || (i.key.id != "" && i.role.arn == "") }

// keyLifetime is how long a key that was found is used. Alibaba's library does not say when one expires, but no
// source issues any for less than 15 minutes.
const keyLifetime = 10 * time.Minute

// provider returns the source of keys for an identity that is not fixed.
func (i identity) provider() *storage.CredentialProvider {
	return signin.Provider(i, []string{"ALIBABA_CLOUD_", "OSS_", "HOME="}, i.fetch)
}

func (i identity) fetch(ctx context.Context) (storage.Credentials, error) {
	found, err := signin.Await(ctx, i.find)
	if err != nil {
		return storage.Credentials{}, err
	}
	return storage.Credentials{Expires: time.Now().Add(keyLifetime), Options: map[string]string{
		option.OSSKeyID.Key:     found.AccessKeyId,
		option.OSSKeySecret.Key: found.AccessKeySecret,
		option.OSSToken.Key:     found.SecurityToken,
	}}, nil
}

// find drops the library's errors, which may quote a file of keys or a signed URL.
func (i identity) find() (*providers.Credentials, error) {
	own, err := i.ownKey()
	if err != nil || i.role.arn == "" {
		return own, err
	}
	assuming, err := providers.NewRAMRoleARNCredentialsProviderBuilder().
		WithAccessKeyId(own.AccessKeyId).WithAccessKeySecret(own.AccessKeySecret).WithSecurityToken(own.SecurityToken).
		WithRoleArn(i.role.arn).WithRoleSessionName(i.role.session).WithStsEndpoint(i.role.service).Build()
	if err != nil {
		return nil, errNotAssumed
	}
	assumed, err := assuming.GetCredentials()
	if err != nil {
		return nil, errNotAssumed
	}
	return assumed, nil
}

var (
	errNotAssumed = errors.New("STS gave no key for the role in fs.oss.assumed.role.arn; " +
		"check that the role trusts these credentials, and fs.oss.assumed.role.sts.endpoint")
	errHalfAKey = errors.New("set both of the variables OSS_ACCESS_KEY_ID and OSS_ACCESS_KEY_SECRET, or neither")
	errNoKey    = errors.New("no source of Alibaba Cloud credentials gave any; set fs.oss.accessKeyId and " +
		"fs.oss.accessKeySecret, or check the OSS_* and ALIBABA_CLOUD_* variables, ~/.aliyun/config.json and the RAM role")
)

// ownKey looks in the options, in the variables of the OSS SDKs, and then along Alibaba's default chain.
func (i identity) ownKey() (*providers.Credentials, error) {
	variable := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	key := cmp.Or(i.key, accessKey{
		id: variable("OSS_ACCESS_KEY_ID"), secret: variable("OSS_ACCESS_KEY_SECRET"), token: variable("OSS_SESSION_TOKEN"),
	})
	if key.id != "" && key.secret != "" {
		return &providers.Credentials{AccessKeyId: key.id, AccessKeySecret: key.secret, SecurityToken: key.token}, nil
	}
	if key.id != "" || key.secret != "" {
		return nil, errHalfAKey
	}
	// A chain keeps its source and its key, even one that was refused, so each search takes a new one.
	found, err := providers.NewDefaultCredentialsProvider().GetCredentials()
	if err != nil {
		return nil, errNoKey
	}
	return found, nil
}
