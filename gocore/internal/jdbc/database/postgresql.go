package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

const harmlessToPostgreSQL = `adaptiveFetch allowEncodingChanges assumeMinServerVersion autosave binaryTransfer
	cancelSignalTimeout characterEncoding charSet cleanupSavepoints databaseMetadataCacheFields defaultRowFetchSize
	escapeSyntaxCallMode hostRecheckSeconds loadBalanceHosts loggerFile loggerLevel logServerErrorDetail
	logUnclosedConnections maxResultBuffer preferQueryMode preparedStatementCacheQueries preparedStatementCacheSizeMiB
	prepareThreshold protocolVersion readOnlyMode receiveBufferSize reWriteBatchedInserts sendBufferSize serverTimezone
	sslResponseTimeout stringtype tcpKeepAlive tcpNoDelay TimeZone unknownLength useUnicode`

const (
	nonValidatingFactory = "org.postgresql.ssl.NonValidatingFactory"
	systemFactory        = "org.postgresql.ssl.DefaultJavaSSLFactory"
	usualFactory         = "org.postgresql.ssl.LibPQFactory"
)

type postgreSQL struct {
	config pq.Config
	tls    tlsSettings
}

func newPostgreSQL(s *source) (connector, error) {
	r := s.properties.reader()
	p := &postgreSQL{config: readPostgreSQLConfig(r, s.name), tls: readPostgreSQLTLS(r)}
	r.oneOf("channelBinding", "disable", "prefer")
	r.oneOf("gssEncMode", "disable", "allow", "prefer")
	r.oneOf("sslNegotiation", "postgres")
	r.oneOf("readOnly", "false")
	connectLimit := r.duration("connectTimeout", time.Second, defaultConnectLimit)
	found := &server{
		addresses:      s.addresses,
		connectLimit:   r.duration("loginTimeout", time.Second, connectLimit),
		statementLimit: r.duration("socketTimeout", time.Second, defaultStatementLimit),
		logIn:          p.logIn, spell: numberPlaceholders, refusal: refusalOfPostgreSQL,
	}
	return found, r.finish(harmlessToPostgreSQL)
}

// readPostgreSQLConfig leaves out the PG* variables that Java's driver does not read either.
func readPostgreSQLConfig(r *reader, database string) pq.Config {
	config := pq.Config{
		Database: database, User: r.text("user"), Password: r.text("password"), Passfile: os.Getenv("PGPASSFILE"),
		Options: r.text("options"), ApplicationName: cmp.Or(r.text("ApplicationName"), "paimon_go"),
		ClientEncoding: "UTF8", Datestyle: "ISO, MDY",
		// We start TLS ourselves.
		SSLMode: pq.SSLModeDisable,
		// This sends a statement and its values together, which a pooler such as PgBouncer needs.
		BinaryParameters: true,
	}
	if config.User == "" {
		if current, err := user.Current(); err == nil {
			config.User = current.Username
		}
	}
	config.Database = cmp.Or(database, config.User)
	if schema := r.text("currentSchema"); schema != "" {
		config.Runtime = map[string]string{"search_path": schema}
	}
	target := r.oneOf("targetServerType", "any", "primary", "master")
	if target != "" && target != "any" {
		config.TargetSessionAttrs = pq.TargetSessionAttrsReadWrite
	}
	return config
}

func readPostgreSQLTLS(r *reader) tlsSettings {
	settings := readTLSFiles(r)
	factory := r.oneOf("sslfactory", usualFactory, systemFactory, nonValidatingFactory)
	isWanted := r.flag("ssl", r.has("ssl"))
	mode := r.oneOf("sslmode", "disable", "allow", "prefer", "require", "verify-ca", "verify-full")
	switch {
	case mode == "disable":
		settings.mode = tlsOff
	case mode == "require", mode == "" && isWanted && strings.EqualFold(factory, nonValidatingFactory):
		settings.mode = tlsRequired
	case mode == "verify-ca":
		settings.mode = tlsVerifyAuthority
	case mode == "verify-full", mode == "" && isWanted:
		settings.mode = tlsVerifyHost
	default:
		settings.mode = tlsIfOffered
	}
	if settings.authorities == "system" || strings.EqualFold(factory, systemFactory) {
		settings.authorities = ""
		return settings
	}
	settings.authorities = cmp.Or(settings.authorities, usualFile("root.crt"))
	settings.certificate = cmp.Or(settings.certificate, usualFile("postgresql.crt"))
	if settings.certificate != "" {
		settings.key = cmp.Or(settings.key, usualFile("postgresql.pk8"), usualFile("postgresql.key"))
	}
	if settings.mode == tlsVerifyAuthority && settings.authorities == "" {
		// Anybody can get some certificate from one of the system's authorities.
		r.fail(fault.InvalidArgument.Errorf("sslmode=verify-ca needs the authority's certificate; name it as sslrootcert"))
	}
	return settings
}

// usualFile returns the path of a file in ~/.postgresql, or "" if there is none.
func usualFile(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	path := filepath.Join(home, ".postgresql", name)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func (p *postgreSQL) logIn(ctx context.Context, socket net.Conn, address string) (driver.Conn, error) {
	socket, err := p.startTLS(ctx, socket, address)
	if err != nil {
		return nil, err
	}
	// The driver looks a missing password up by host and port.
	config := p.config.Clone()
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 16)
	config.Host, config.Port = host, uint16(number)
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(dialed{socket})
	return connector.Connect(ctx)
}

// sslRequest is the message that asks for TLS: its length, and a code.
const sslRequest = "\x00\x00\x00\x08\x04\xd2\x16\x2f"

func (p *postgreSQL) startTLS(ctx context.Context, socket net.Conn, address string) (net.Conn, error) {
	config, err := p.tls.configFor(address)
	if config == nil || err != nil {
		return socket, err
	}
	if _, err := io.WriteString(socket, sslRequest); err != nil {
		return nil, err
	}
	var answer [1]byte
	if _, err := io.ReadFull(socket, answer[:]); err != nil {
		return nil, err
	}
	switch {
	case answer[0] == 'S':
		secured := tls.Client(socket, config)
		return secured, secured.HandshakeContext(ctx)
	case answer[0] != 'N':
		return nil, errors.New("the server does not answer as PostgreSQL does")
	case p.tls.mode == tlsIfOffered:
		return socket, nil
	default:
		return nil, errors.New("the server does not offer TLS, which ssl or sslmode asks for")
	}
}

// dialed hands the driver a socket that is open already.
type dialed struct{ socket net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error)                         { return d.socket, nil }
func (d dialed) DialTimeout(_, _ string, _ time.Duration) (net.Conn, error) { return d.socket, nil }

func numberPlaceholders(statement string) string {
	for number := 1; strings.Contains(statement, "?"); number++ {
		statement = strings.Replace(statement, "?", fmt.Sprintf("$%d", number), 1)
	}
	return statement
}

func refusalOfPostgreSQL(err error) *refusal {
	answer, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return nil
	}
	refused := &refusal{message: answer.Message}
	switch answer.Code.Name() {
	case "undefined_table":
		refused.reason = ErrNoTable
	case "unique_violation", "duplicate_table", "duplicate_object":
		refused.reason = ErrDuplicate
	case "serialization_failure", "deadlock_detected", "lock_not_available":
		refused.reason = ErrContended
	case "string_data_right_truncation":
		refused.reason = ErrTooLong
	}
	return refused
}
