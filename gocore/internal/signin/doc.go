// Package signin has what the ways to log in share: reading a file of secrets, asking a service for a token, and
// keeping what was found for the whole process.
//
// No error holds a credential. So it names no file, in whose place people put the secret itself, and quotes no answer,
// which may repeat the request.
package signin
