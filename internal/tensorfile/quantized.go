package tensorfile

import "io"

// decodeQuantized runs once every shard is listed, since codes and their scales may lie apart.
func (f *File) decodeQuantized() {}

func rawAt(src io.ReaderAt, offset int64) func([]byte) error {
	return func(dst []byte) error {
		_, err := io.ReadFull(io.NewSectionReader(src, offset, int64(len(dst))), dst)
		return err
	}
}
