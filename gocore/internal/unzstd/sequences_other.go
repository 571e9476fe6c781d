//go:build !amd64

package unzstd

// Without the assembly, the library is quicker.
const hasAssembly = false

func runAssembly(*sequences) bool { return true }
