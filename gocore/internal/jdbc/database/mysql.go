package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

const harmlessToMySQL = `allowLoadLocalInfile allowMultiQueries allowUrlInLocalInfile alwaysSendSetIsolation
	autoDeserialize autoReconnect autoReconnectForPools cacheCallableStmts cachePrepStmts cacheResultSetMetadata
	cacheServerConfiguration characterEncoding characterSetResults connectionAttributes connectionCollation
	connectionTimeZone databaseTerm defaultFetchSize elideSetAutoCommits failOverReadOnly
	forceConnectionTimeZoneToSession initialTimeout interactiveClient jdbcCompliantTruncation logger
	maintainTimeStats maxAllowedPacket maxReconnects noAccessToProcedureBodies nullCatalogMeansCurrent
	nullDatabaseMeansCurrent nullNamePatternMatchesAll permitMysqlScheme prepStmtCacheSize prepStmtCacheSqlLimit
	preserveInstants profileSQL rewriteBatchedStatements serverTimezone tcpKeepAlive tcpNoDelay tinyInt1isBit
	transformedBitIsBoolean useAffectedRows useCompression useCursorFetch useInformationSchema
	useJDBCCompliantTimezoneShift useLegacyDatetimeCode useLocalSessionState useLocalTransactionState
	useOldAliasMetadataBehavior useServerPrepStmts useTimezone useUnicode yearIsDateType zeroDateTimeBehavior`

// mySQLSession makes every statement take effect, refuses text that is too long, and has no summer time.
const mySQLSession = "SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00'"

type mySQL struct {
	user, password, database string
	createsDatabase          bool
	tls                      tlsSettings
	tlsVersions              []uint16
}

func newMySQL(s *source) (connector, error) {
	if s.name == "" {
		return nil, fault.InvalidArgument.Errorf("the option uri names no database; add its name to %s", s.url)
	}
	if len(s.addresses) > 1 {
		return nil, fault.Unsupported.Errorf("several hosts in a MySQL URL are not supported, since a lock on a replica " +
			"would stop nobody; name the primary")
	}
	r := s.properties.reader()
	readOlderMode := readOlderMySQLMode
	if strings.HasPrefix(s.url, "jdbc:mariadb:") {
		readOlderMode = readOlderMariaDBMode
	}
	m := &mySQL{
		user: r.text("user"), password: r.text("password"), database: s.name,
		createsDatabase: r.flag("createDatabaseIfNotExist", false),
		tls:             readMySQLTLS(r, readOlderMode), tlsVersions: readTLSVersions(r),
	}
	mayFetchKey := r.flag("allowPublicKeyRetrieval", true)
	if !mayFetchKey && m.tls.mode < tlsRequired {
		r.fail(fault.Unsupported.Errorf(
			"the JDBC property allowPublicKeyRetrieval=false needs sslMode=REQUIRED or stricter"))
	}
	found := &server{
		addresses:      s.addresses,
		connectLimit:   r.duration("connectTimeout", time.Millisecond, defaultConnectLimit),
		statementLimit: r.duration("socketTimeout", time.Millisecond, defaultStatementLimit),
		logIn:          m.logIn, refusal: refusalOfMySQL,
	}
	return found, r.finish(harmlessToMySQL)
}

// readMySQLTLS takes the words of MySQL's driver and of MariaDB's. In both, sslMode beats the older properties.
func readMySQLTLS(r *reader, readOlderMode func(*reader) tlsMode) tlsSettings {
	settings := readTLSFiles(r)
	settings.authorities = cmp.Or(r.text("serverSslCert"), settings.authorities)
	settings.mode = readOlderMode(r)
	mode := r.oneOf("sslMode", "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY",
		"disable", "trust", "verify-ca", "verify-full")
	switch mode {
	case "disabled", "disable":
		settings.mode = tlsOff
	case "preferred":
		settings.mode = tlsIfOffered
	case "required", "trust":
		settings.mode = tlsRequired
	case "verify_ca", "verify-ca":
		settings.mode = tlsVerifyAuthority
	case "verify_identity", "verify-full":
		settings.mode = tlsVerifyHost
	}
	return settings
}

func readOlderMySQLMode(r *reader) tlsMode {
	isUsed, isRequired := r.flag("useSSL", true), r.flag("requireSSL", false)
	isVerified := r.flag("verifyServerCertificate", false)
	switch {
	case !isUsed:
		return tlsOff
	case isVerified:
		return tlsVerifyAuthority
	case isRequired:
		return tlsRequired
	default:
		return tlsIfOffered
	}
}

func readOlderMariaDBMode(r *reader) tlsMode {
	isUsed, isTrusted := r.flag("useSSL", false), r.flag("trustServerCertificate", false)
	isAnyHost := r.flag("disableSslHostnameVerification", false)
	switch {
	case !isUsed:
		return tlsIfOffered
	case isTrusted:
		return tlsRequired
	case isAnyHost:
		return tlsVerifyAuthority
	default:
		return tlsVerifyHost
	}
}

// readTLSVersions returns those that are allowed, or nil for any. Go speaks none before 1.2.
func readTLSVersions(r *reader) (versions []uint16) {
	given := cmp.Or(r.text("tlsVersions"), r.text("enabledTLSProtocols"))
	if strings.Contains(given, "TLSv1.2") {
		versions = append(versions, tls.VersionTLS12)
	}
	if strings.Contains(given, "TLSv1.3") {
		versions = append(versions, tls.VersionTLS13)
	}
	if given != "" && versions == nil {
		r.fail(fault.Unsupported.Errorf(
			"the JDBC property tlsVersions=%s is not supported, only TLSv1.2 and TLSv1.3", given))
	}
	return versions
}

func (m *mySQL) logIn(ctx context.Context, socket net.Conn, address string) (_ driver.Conn, err error) {
	config := mysql.NewConfig()
	config.Addr, config.User, config.Passwd = address, m.user, m.password
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	config.Logger, config.ClientFoundRows = &mysql.NopLogger{}, true
	config.AllowFallbackToPlaintext = m.tls.mode == tlsIfOffered
	config.TLS, err = m.tls.configFor(address)
	if err != nil {
		return nil, err
	}
	if config.TLS != nil && m.tlsVersions != nil {
		config.TLS.MinVersion, config.TLS.MaxVersion = slices.Min(m.tlsVersions), slices.Max(m.tlsVersions)
	}
	first := []string{mySQLSession}
	if m.createsDatabase {
		quoted := "`" + strings.ReplaceAll(m.database, "`", "``") + "`"
		first = append(first, "CREATE DATABASE IF NOT EXISTS "+quoted, "USE "+quoted)
	} else {
		config.DBName = m.database
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, text := range first {
		if _, err := runOn(ctx, conn, statement{text: text}); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// The numbers of the server's errors.
const (
	duplicateEntry  = 1062
	keyTooLong      = 1071
	noSuchTable     = 1146
	lockWaitTimeout = 1205
	deadlock        = 1213
	dataTooLong     = 1406
)

func refusalOfMySQL(err error) *refusal {
	answer, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	refused := &refusal{message: answer.Message}
	switch answer.Number {
	case noSuchTable:
		refused.reason = ErrNoTable
	case duplicateEntry:
		refused.reason = ErrDuplicate
	case lockWaitTimeout, deadlock:
		refused.reason = ErrContended
	case keyTooLong, dataTooLong:
		refused.reason = ErrTooLong
	}
	return refused
}
