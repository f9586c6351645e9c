package hugepage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages requests transparent huge pages for b, from its first page boundary.
func adviseHugePages(b []byte) {
	pageOffset := -uintptr(unsafe.Pointer(&b[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(b[pageOffset:], unix.MADV_HUGEPAGE) // a failure affects only performance
}
