// Package compat holds only tests. They keep two promises: programs written
// against a release keep working, and what users stored with it still opens
// and gives the same numbers.
//
// Each folder of testdata holds what one release gave, as record.sh wrote it.
// The tests use only the command line and the public packages. A record is
// edited only where the release's result was wrong.
package compat
