package azure

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests name real hosts, so they stop short of any request.

func TestEachAccountHasItsService(t *testing.T) {
	t.Setenv(connectionVariable, "")
	const endpoint, connection = "fs.azure.endpoint", "fs.azure.connection-string"
	for _, c := range []struct{ host, key, value, service, refusal string }{
		{host: "a.dfs.core.windows.net", service: "https://a.blob.core.windows.net"},
		{host: "a", key: "fs.azure.always.use.https", value: "false", service: "https://a.blob.core.windows.net"},
		{host: "a.blob.core.chinacloudapi.cn", service: "https://a.blob.core.chinacloudapi.cn"},
		{host: "a.privatelink.dfs.core.usgovcloudapi.net", service: "https://a.privatelink.blob.core.usgovcloudapi.net"},
		{host: "a.dfs.x.test", key: "fs.azure.account.key.a.dfs.x.test", value: "k", service: "https://a.blob.x.test"},
		{host: "own.test", key: "fs.azure.sas.container.own.test", value: "sig=s", service: "https://own.test"},
		{host: "a", key: endpoint, value: "https://a.dfs.core.windows.net/", service: "https://a.blob.core.windows.net"},
		{host: "a", key: endpoint + ".a", value: "gateway.test/blobs/", service: "https://gateway.test/blobs"},
		{host: "a", key: endpoint + ".b", value: "gateway.test", service: "https://a.blob.core.windows.net"},
		{host: "a", key: "fs.azure.abfs.endpoint", value: "127.0.0.1:9", service: "https://127.0.0.1:9/a"},
		{host: "a", key: endpoint, value: "http://azurite:9/a", service: "http://azurite:9/a"},
		{host: "a", key: connection, value: "AccountName=a;EndpointSuffix=stack.test", service: "https://a.blob.stack.test"},
		{host: emulatorAccount, key: connection, value: "UseDevelopmentStorage=true", service: emulatorEndpoint},

		{host: "a.dfs.elsewhere.test", refusal: "no credentials are sent to it"},
		{host: "a.dfs.core.windows.net.elsewhere.test", refusal: "no credentials are sent to it"},
		{host: "client.id", key: "fs.azure.account.oauth2.client.id", value: "i", refusal: "no credentials are sent to it"},
		{host: "fixed.token", key: "fs.azure.sas.fixed.token", value: "sig=s", refusal: "no credentials are sent to it"},
		{host: "path.style", key: "s3.path.style", value: "true", refusal: "no credentials are sent to it"},
		{host: "x.test", key: "fs.azure.account.key.a.dfs.x.test", value: "k", refusal: "no credentials are sent to it"},
		{host: "a", key: endpoint, value: "b.blob.core.windows.net", refusal: "that of the account b"},
		{host: "a", key: endpoint, value: "http://127.0.0.1:9/b", refusal: "that of the account b"},
	} {
		p, err := placeOf("container@" + c.host)
		require.NoError(t, err)
		s, err := settingsFor(p, nil, map[string]string{c.key: c.value, "fs.azure.account.auth.type": "Anonymous"})
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, c.service, s.service.String())
	}
}

func TestEachCloudHasItsLogin(t *testing.T) {
	t.Setenv("AZURE_AUTHORITY_HOST", "")
	for host, authority := range map[string]string{
		"a.blob.core.windows.net":       "https://login.microsoftonline.com",
		"a.blob.core.chinacloudapi.cn":  "https://login.chinacloudapi.cn",
		"a.blob.core.usgovcloudapi.net": "https://login.microsoftonline.us",
	} {
		options := loginOptions{Options: readOptions(nil), place: place{blobHost: host}}
		require.Equal(t, authority, options.authority())
	}
}
