// Package s3mock is a small S3 server in memory, which can be made slow or faulty. It checks no signatures.
package s3mock

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Bucket is the one bucket that exists.
const Bucket = "bucket"

// Fault may answer a request itself, or call serve to have it carried out, or both.
type Fault func(operation string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter))

// Server listens on 127.0.0.1.
type Server struct {
	*httptest.Server

	mu      sync.Mutex
	fault   Fault
	objects map[string]object
	uploads map[string]map[int][]byte
	counts  map[string]int
	nextID  int
}

type object struct {
	data     []byte
	metadata http.Header
	modified time.Time
}

// Start returns a running server with an empty bucket.
func Start() *Server {
	s := &Server{objects: map[string]object{}, uploads: map[string]map[int][]byte{}, counts: map[string]int{}}
	s.Server = httptest.NewServer(http.HandlerFunc(s.handle))
	return s
}

// Options returns what a client needs to reach the server.
func (s *Server) Options() map[string]string {
	return map[string]string{
		"s3.endpoint": s.URL, "s3.access-key": "mock-access-key", "s3.secret-key": "mock-secret-key",
		"s3.retry.interval": "1ms",
	}
}

// Inject sends every request through a fault, or with nil through none.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Counts returns the requests since it was last called, by operation.
func (s *Server) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.counts
	s.counts = map[string]int{}
	return counts
}

// Store adds an object without a request.
func (s *Server) Store(key string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[key] = object{data: data, modified: time.Now()}
}

// Keys returns every key, sorted, and then the id of every upload that is still open.
func (s *Server) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(slices.Sorted(maps.Keys(s.objects)), maps.Keys(s.uploads))
}

// Refuse answers with an error.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func operationOf(r *http.Request) string {
	switch query := r.URL.Query(); {
	case query.Has("list-type"):
		return "ListObjectsV2"
	case query.Has("delete"):
		return "DeleteObjects"
	case query.Has("uploads"):
		return "CreateMultipartUpload"
	case query.Has("uploadId"):
		return map[string]string{
			"PUT": "UploadPart", "POST": "CompleteMultipartUpload", "DELETE": "AbortMultipartUpload",
		}[r.Method]
	default:
		return r.Method[:1] + strings.ToLower(r.Method[1:]) + "Object"
	}
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	operation := operationOf(r)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	s.counts[operation]++
	fault := s.fault
	s.mu.Unlock()
	serve := func(w http.ResponseWriter) { s.serve(operation, w, r, body) }
	if fault == nil {
		serve(w)
	} else {
		fault(operation, w, r, serve)
	}
}

func (s *Server) serve(operation string, w http.ResponseWriter, r *http.Request, body []byte) {
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch {
	case bucket != Bucket:
		Refuse(w, http.StatusNotFound, "NoSuchBucket", "")
	case !matchesChecksums(r, body):
		Refuse(w, http.StatusBadRequest, "InvalidDigest", "")
	case operation == "GetObject", operation == "HeadObject":
		s.get(w, r, key)
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.change(operation, w, r, key, body)
	}
}

func hasChecksum(r *http.Request) bool {
	return r.Header.Get("Content-MD5") != "" || r.Header.Get("X-Amz-Checksum-Crc32") != ""
}

func matchesChecksums(r *http.Request, body []byte) bool {
	for header, sum := range map[string]hash.Hash{"Content-MD5": md5.New(), "X-Amz-Checksum-Crc32": crc32.NewIEEE()} {
		if given := r.Header.Get(header); given != "" {
			sum.Write(body)
			return given == base64.StdEncoding.EncodeToString(sum.Sum(nil))
		}
	}
	return true
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, key string) {
	s.mu.Lock()
	found, ok := s.objects[key]
	s.mu.Unlock()
	if !ok {
		Refuse(w, http.StatusNotFound, "NoSuchKey", "")
		return
	}
	maps.Copy(w.Header(), found.metadata)
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", found.modified, bytes.NewReader(found.data))
}

// change also lists, since that too needs the lock throughout.
func (s *Server) change(operation string, w http.ResponseWriter, r *http.Request, key string, body []byte) {
	switch operation {
	case "ListObjectsV2":
		s.list(w, r)
	case "PutObject":
		if _, taken := s.objects[key]; taken && r.Header.Get("If-None-Match") == "*" {
			Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
			return
		}
		metadata := r.Header.Clone()
		maps.DeleteFunc(metadata, func(name string, _ []string) bool { return !strings.HasPrefix(name, "X-Amz-Meta-") })
		s.objects[key] = object{body, metadata, time.Now()}
	case "DeleteObject":
		delete(s.objects, key)
	case "DeleteObjects":
		var request struct {
			Keys []string `xml:"Object>Key"`
		}
		if xml.Unmarshal(body, &request) != nil || len(request.Keys) > 1000 || !hasChecksum(r) {
			Refuse(w, http.StatusBadRequest, "MalformedXML", "")
			return
		}
		for _, key := range request.Keys {
			delete(s.objects, key)
		}
		_, _ = io.WriteString(w, "<DeleteResult/>")
	case "CreateMultipartUpload":
		s.nextID++
		s.uploads[fmt.Sprint("upload-", s.nextID)] = map[int][]byte{}
		_, _ = fmt.Fprintf(w, "<Result><UploadId>upload-%d</UploadId></Result>", s.nextID)
	default:
		s.upload(operation, w, r, key, body)
	}
}

func (s *Server) upload(operation string, w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	parts := s.uploads[id]
	switch {
	case parts == nil:
		Refuse(w, http.StatusNotFound, "NoSuchUpload", "")
	case operation == "UploadPart":
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		parts[number] = body
		w.Header().Set("ETag", fmt.Sprint(number))
	case operation == "CompleteMultipartUpload":
		var request struct {
			Tags []int `xml:"Part>ETag"`
		}
		_ = xml.Unmarshal(body, &request)
		var data []byte
		for _, tag := range request.Tags {
			data = append(data, parts[tag]...)
		}
		s.objects[key] = object{data: data, modified: time.Now()}
		_, _ = io.WriteString(w, "<CompleteMultipartUploadResult/>")
		fallthrough
	default:
		delete(s.uploads, id)
	}
}

type listing struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	NextContinuationToken string `xml:",omitempty"`
	Contents              []listed
	CommonPrefixes        []struct{ Prefix string }
}

type listed struct {
	Key          string
	Size         int
	LastModified time.Time
	ETag         string
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	prefix, limit := query.Get("prefix"), 1000
	if asked, err := strconv.Atoi(query.Get("max-keys")); err == nil {
		limit = asked
	}
	names, after := map[string]bool{}, query.Get("continuation-token")
	for key := range s.objects {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if query.Has("delimiter") {
				key = prefix + strings.SplitAfterN(rest, "/", 2)[0]
			}
			if key > after {
				names[key] = true
			}
		}
	}
	page := slices.Sorted(maps.Keys(names))
	var result listing
	if len(page) > limit {
		page, result.IsTruncated, result.NextContinuationToken = page[:limit], true, page[limit-1]
	}
	for _, name := range page {
		if query.Has("delimiter") && name != prefix && strings.HasSuffix(name, "/") {
			result.CommonPrefixes = append(result.CommonPrefixes, struct{ Prefix string }{name})
		} else {
			found := s.objects[name]
			tag := fmt.Sprintf(`"%x"`, md5.Sum(found.data))
			result.Contents = append(result.Contents, listed{name, len(found.data), found.modified.UTC(), tag})
		}
	}
	_ = xml.NewEncoder(w).Encode(result)
}
