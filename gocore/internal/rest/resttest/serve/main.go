// Command serve runs the test server on 127.0.0.1 with its tables in the directory that its argument names. It prints
// its URL, and ends when its input does.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"

	"github.com/paimon-go/paimon_go/gocore/internal/rest/resttest"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: serve DIRECTORY")
	}
	fmt.Println(httptest.NewServer(resttest.New(os.Args[1])).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
