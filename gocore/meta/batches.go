package meta

// idsPerBatch is part of the protocol between expiry and every writer and reader, so it can never change. It is less
// than the 50 ids that a run of Java's expiry covers, so such a run gets past any gap that a batch can leave.
const idsPerBatch = 32

// NextBatch returns the first id of the batch that follows an id's. A batch is the ids from one multiple of 32 up to
// the next.
//
// On a remote store, expiry removes a batch of snapshots in one request, which has no order and may fail in part. It
// does so only when all earlier batches are gone, and while the first snapshot of the next batch is stored. So if
// snapshot N is stored although N+1 has expired, then snapshot NextBatch(N) is stored too. Whoever finds NextBatch(N)
// absent, and after that finds N, knows that N+1 had not expired. Package maintain has the whole protocol.
func NextBatch(id int64) int64 { return (id/idsPerBatch + 1) * idsPerBatch }
