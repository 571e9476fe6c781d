// Package kerberos logs in from a keytab or a ticket cache, and proves that to a server through SASL's GSSAPI.
//
// The keytab, the cache and krb5.conf are read anew for each ticket, so a rotated key or a fresh kinit takes effect
// in a running program. No error holds a key.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hadoopconf"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

// ErrUnreachable marks a failure to reach the key distribution centre, which may pass.
var ErrUnreachable = errors.New("the KDC does not answer")

// ticketReuse is how long a ticket serves new connections. It is far shorter than the life of any usual ticket.
const ticketReuse = 5 * time.Minute

// Source says where the credentials lie. Logins of equal sources are the same user's.
type Source struct {
	// Keytab and Principal are both empty if the ticket cache is used.
	Keytab, Principal string
	// Cache and Config are the values of KRB5CCNAME and KRB5_CONFIG.
	Cache, Config string
}

// Login gets tickets for one user. It is safe for concurrent use.
type Login struct {
	Source Source
	// tickets maps a service's principal to its *ticket.
	tickets sync.Map
}

// ticket lets a user talk to one service.
type ticket struct {
	messages.Ticket
	key       types.EncryptionKey
	user      types.PrincipalName
	userRealm string
	obtained  time.Time
}

// NewLogin checks Java's security.kerberos.login options. It reads no file and contacts nothing.
func NewLogin(options map[string]string) (*Login, error) {
	reader := option.Read(options)
	source := Source{
		Keytab:    strings.TrimSpace(option.KerberosKeytab.Get(reader)),
		Principal: strings.TrimSpace(option.KerberosPrincipal.Get(reader)),
		Cache:     os.Getenv("KRB5CCNAME"),
		Config:    os.Getenv("KRB5_CONFIG"),
	}
	useCache := option.KerberosTicketCache.Get(reader)
	err := reader.Err()
	switch {
	case err != nil:
	case (source.Keytab == "") != (source.Principal == ""):
		err = fault.InvalidArgument.Errorf("give both of the options %s and %s, or neither",
			option.KerberosKeytab.Key, option.KerberosPrincipal.Key)
	case source.Keytab != "":
		source.Keytab, err = hadoopconf.LocalPath(option.KerberosKeytab.Key, source.Keytab)
	case !useCache:
		err = fault.InvalidArgument.Errorf("Kerberos needs the option %s, since %s is false",
			option.KerberosKeytab.Key, option.KerberosTicketCache.Key)
	}
	if err != nil {
		return nil, err
	}
	return &Login{Source: source}, nil
}

// IsAskedFor reports whether the options name a keytab or a principal.
func IsAskedFor(options map[string]string) bool {
	reader := option.Read(options)
	return strings.TrimSpace(option.KerberosKeytab.Get(reader)+option.KerberosPrincipal.Get(reader)) != ""
}

// Forget drops the tickets, after a server has refused one.
func (l *Login) Forget() { l.tickets.Clear() }

func (l *Login) ticketFor(ctx context.Context, service string) (*ticket, error) {
	if kept, ok := l.tickets.Load(service); ok && time.Since(kept.(*ticket).obtained) < ticketReuse {
		return kept.(*ticket), nil
	}
	fresh, err := signin.Await(ctx, func() (*ticket, error) { return l.Source.requestTicket(service) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.Storage.Errorf("cannot get a Kerberos ticket for %s: %w", service, err)
	}
	l.tickets.Store(service, fresh)
	return fresh, nil
}

func (s Source) requestTicket(service string) (*ticket, error) {
	settings, err := readConfig(s.Config)
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(service, "@")
	if realm != "" {
		// The library finds a service's realm by its host alone.
		settings.DomainRealm[name[strings.LastIndex(name, "/")+1:]] = realm
	}
	open := s.fromCache
	if s.Keytab != "" {
		open = s.fromKeytab
	}
	user, err := open(settings)
	if err != nil {
		return nil, err
	}
	defer user.Destroy()
	t := &ticket{user: user.Credentials.CName(), userRealm: user.Credentials.Domain(), obtained: time.Now()}
	t.Ticket, t.key, err = user.GetServiceTicket(name)
	if err != nil && strings.Contains(err.Error(), "Networking_Error") {
		return nil, fmt.Errorf("%w: %s", ErrUnreachable, err.Error())
	}
	return t, err
}

func (s Source) fromKeytab(settings *config.Config) (*client.Client, error) {
	var keys keytab.Keytab
	if err := readSecrets("keytab", s.Keytab, keys.Unmarshal); err != nil {
		return nil, err
	}
	principal := s.Principal
	if strings.Contains(principal, hostPlace) {
		host, err := os.Hostname()
		if err != nil {
			return nil, err
		}
		principal = WithHost(principal, host)
	}
	name, realm, _ := strings.Cut(principal, "@")
	realm = cmp.Or(realm, settings.LibDefaults.DefaultRealm)
	// The KDC must answer in a cipher for which the keytab has a key.
	var ciphers []int32
	for _, cipher := range settings.LibDefaults.DefaultTktEnctypeIDs {
		if _, _, err := keys.GetEncryptionKey(types.NewPrincipalName(0, name), realm, 0, cipher); err == nil {
			ciphers = append(ciphers, cipher)
		}
	}
	if ciphers == nil {
		return nil, fmt.Errorf("the keytab %s has no usable key of %s@%s", s.Keytab, name, realm)
	}
	settings.LibDefaults.DefaultTktEnctypeIDs = ciphers
	// Active Directory does not answer the negotiation of FAST.
	return client.NewWithKeytab(name, realm, &keys, settings, client.DisablePAFXFAST(true)), nil
}

func (s Source) fromCache(settings *config.Config) (*client.Client, error) {
	remedy := fmt.Sprintf("run kinit, or give the options %s and %s",
		option.KerberosKeytab.Key, option.KerberosPrincipal.Key)
	path := strings.TrimPrefix(cmp.Or(s.Cache, fmt.Sprint("/tmp/krb5cc_", os.Getuid())), "FILE:")
	if kind, _, ok := strings.Cut(path, ":"); ok && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("a ticket cache of the type %s is not supported; set KRB5CCNAME to a file and %s",
			kind, remedy)
	}
	var cache credentials.CCache
	if err := readSecrets("ticket cache", path, cache.Unmarshal); err != nil {
		return nil, fmt.Errorf("%w; set KRB5CCNAME to a file and %s", err, remedy)
	}
	granting, ok := cache.GetEntry(types.NewPrincipalName(0, "krbtgt/"+cache.GetClientRealm()))
	if !ok || time.Now().After(granting.EndTime) {
		return nil, fmt.Errorf("the ticket in %s has expired; %s", path, remedy)
	}
	// A service's ticket in the cache may be the very one that it has just refused.
	cache.Credentials = []*credentials.Credential{granting}
	return client.NewFromCCache(&cache, settings, client.DisablePAFXFAST(true))
}

// readSecrets hides the errors of the library's parsers, which quote the file, and their panics on a short one.
func readSecrets(kind, path string, parse func([]byte) error) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the %s %s: %s", kind, path, errors.Unwrap(err).Error())
	}
	parseSafely := func() (err error) {
		defer fault.Recover(&err)
		return parse(data)
	}
	if parseSafely() != nil {
		return fmt.Errorf("%s is not a %s, or is damaged", path, kind)
	}
	return nil
}

const hostPlace = "_HOST"

// WithHost fills a host into a principal such as nn/_HOST@REALM, in lower case as Hadoop does.
func WithHost(principal, host string) string {
	return strings.Replace(principal, "/"+hostPlace, "/"+strings.ToLower(host), 1)
}
