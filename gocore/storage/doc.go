// Package storage is the one interface to files, wherever they lie.
//
// # Paths and stores
//
// A path is in the form that [Normalize] returns: an absolute path for a local file, and scheme://bucket/key otherwise.
// [Connect] returns an [FS] that sends each call to the store of its path's scheme, since a table's external paths may
// lie elsewhere than the table. The local disk and S3 are built in; [Register] adds another [Driver]. Callers never
// test a scheme. They ask [CapabilitiesOf] what a store is like.
//
// # What the commit and expiry protocols rely on
//
//   - A file is durable once [Writer.Close], [FS.Put] or [FS.PutIfAbsent] has returned. Nobody sees a part of a file
//     that was put.
//   - Of several calls of PutIfAbsent for one path, at most one succeeds. A store that cannot promise this refuses with
//     fault.Unsupported. It never looks first and writes then.
//   - A failed PutIfAbsent has three outcomes. With [ErrNotWritten] it stored nothing. With fault.AlreadyExists a file
//     is there, which a repeat of our own request may have made. With any other error the file may be there, or may
//     yet appear.
//   - A listing is whole, or it is an error. fault.NotFound says that a file is missing, and never that the store or
//     its credentials could not be reached: callers delete on the strength of both.
//
// Package storagetest checks a store against as much of this as can be seen from outside.
//
// # Errors, retries and credentials
//
// An error has a kind from package fault and names the path, or is the context's own. It never holds a credential. A
// store repeats a request itself while the failure may pass, so callers do not. It asks a [CredentialProvider] before
// every attempt, and tells it of a refusal, so credentials may be renewed in the middle of a read or an upload.
package storage
