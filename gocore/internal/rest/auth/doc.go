// Package auth proves to a REST catalog who is asking: with a bearer token, or with the signatures of Alibaba Cloud's
// Data Lake Formation (DLF).
//
// It reads only the options that the user gave. A server's configuration cannot redirect it to another key or loader.
// No error holds a key, a token or any part of a file that holds one.
package auth
