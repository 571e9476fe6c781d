package auth

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The expected values came from running Java Paimon 2.0.0's signers, and for openapi-v4 pypaimon 2.1.0's.
func TestSignaturesEqualThoseOfOtherClients(t *testing.T) {
	listing := signing{
		Request: Request{
			Method: "GET", Host: "dlf.test:8080", Path: "/v1/p/databases", Action: "ListDatabases",
			Query: map[string]string{"pageToken": "a b+c/é*~", "maxResults": "5"},
		},
		key:    &accessKey{ID: "id", Secret: "secret"},
		region: "cn-hangzhou", nonce: "nonce",
		now: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC).In(time.FixedZone("", -10*3600)),
	}
	commit := listing
	commit.key = &accessKey{ID: "id", Secret: "secret", SecurityToken: "sts"}
	commit.Request = Request{
		Method: "POST", Host: "dlf.test:8080", Action: "CommitTable", Body: []byte(`{"a":"é"}`),
		Path: "/v1/p/databases/db/tables/" + FormEncode("t é*~$branch_b") + "/commit",
	}
	const credential = " Credential=id/20260304/cn-hangzhou/DlfNext/aliyun_v4_request,"
	assert.Equal(t, "/v1/p/databases/db/tables/t+%C3%A9*%7E%24branch_b/commit", commit.Path)

	assert.Equal(t, "DLF4-HMAC-SHA256"+credential+
		"Signature=d8d30bf20ff64312b9a0f5f786fe1d76feceaedfa401762f76654e146e4d4ba2", signDefault(listing)["authorization"])
	assert.Equal(t, map[string]string{
		"authorization": "DLF4-HMAC-SHA256" + credential +
			"Signature=2904e2cf40672639e5bc57a790a6ac7a6101b6bffa0ce297f0e77d3f3127260d",
		"content-md5": "EQ3xC1a4MpkYL3AWSHnSAw==", "content-type": "application/json", "x-dlf-date": "20260304T050607Z",
		"x-dlf-content-sha256": "UNSIGNED-PAYLOAD", "x-dlf-security-token": "sts", "x-dlf-version": "v1",
	}, signDefault(commit))

	assert.Equal(t, "acs id:iuyZUviBoD5+BS73rdVIGTpSdtA=", signOpenAPI(listing)["authorization"])
	assert.Equal(t, map[string]string{
		"authorization": "acs id:LRthI7ZTRf/hdDSsPOV49R8obfg=", "accept": "application/json",
		"content-md5": "EQ3xC1a4MpkYL3AWSHnSAw==", "content-type": "application/json",
		"date": "Wed, 04 Mar 2026 05:06:07 GMT", "x-acs-security-token": "sts", "x-acs-signature-method": "HMAC-SHA1",
		"x-acs-signature-nonce": "nonce", "x-acs-signature-version": "1.0", "x-acs-version": "2026-01-18",
	}, signOpenAPI(commit))

	assert.Equal(t, "ACS4-HMAC-SHA256"+credential+
		"SignedHeaders=host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version,"+
		"Signature=065006764635ff0cac637361c9f055201251efae03d1c26f9cf0b118a5d9040f", signOpenAPIV4(listing)["authorization"])
	assert.Equal(t, "ACS4-HMAC-SHA256"+credential+
		"SignedHeaders=content-type;host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-security-token;"+
		"x-acs-signature-nonce;x-acs-version,"+
		"Signature=0f845232218b5f5d8177d84003205f8b5d97026f91a4cee7547b2e3daf3acf35", signOpenAPIV4(commit)["authorization"])
}
