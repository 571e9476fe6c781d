// Package api speaks the wire protocol of Paimon's REST catalog. It knows requests and answers, and nothing of files.
//
// Every error has a fault kind and holds no credential. After one, MayHaveApplied says whether the server may have
// acted all the same; callers that change something must then look at what it did.
package api
