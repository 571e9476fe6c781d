package spec_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/spec"
)

func TestNoPartOfAPasswordInAURLIsShown(t *testing.T) {
	for url, shown := range map[string]string{
		"jdbc:mysql://me:hunter/2@host/lake":              "******",
		"jdbc:mysql://me:12/hunter?2@host/lake":           "******",
		" JDBC:mysql://me:12 hunter2@host/lake":           "******",
		"jdbc:mysql://me:hunter2/lake":                    "******",
		"jdbc:mysql://(host=h,password=hunter2)/lake":     "******",
		"jdbc:oracle:thin:me/hunter2@host":                "******",
		"jdbc:sqlserver://host;password={hun;ter2}":       "******",
		"jdbc:mysql://host/lake&password=hun&ter2":        "******",
		"jdbc:mysql://host/lake?user=me&password=hun&ter": "jdbc:mysql://host/lake?user=me&password=******",
		"https://me:hunter2@host/path":                    "https://me:******@host/path",
	} {
		options := spec.Options{"uri": url}
		require.Equal(t, shown, options.Masked()["uri"], url)
		require.Equal(t, shown, options.WithoutSecrets()["uri"], url)
	}
}

func TestAJDBCURLWithoutAPasswordIsShownAsItIs(t *testing.T) {
	for _, url := range []string{
		"jdbc:postgresql://a.example:5432,[::1]:5433/lake?sslmode=require", "jdbc:postgresql:lake",
		"jdbc:sqlite:/home/me@example/my lake.db",
	} {
		require.Equal(t, url, spec.MaskURLs(url))
	}
}
