package tensorfile

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/tensorfile/torch"
)

func (f *File) parseTorch(format string, list func(*torch.Lister) error) error {
	f.format = format
	l := torch.NewLister()
	if err := list(l); err != nil {
		return err
	}
	f.addListed(l)
	return nil
}

// addListed takes the tensors of a lister. The hidden ones come last, and only under names that are free.
func (f *File) addListed(l *torch.Lister) {
	first := map[any]string{} // the first tensor of each view, to which the later ones are tied
	for _, hidden := range []bool{false, true} {
		for _, t := range l.Tensors {
			switch {
			case t.Hidden != hidden || hidden && f.has(t.Name):
			case t.Err != nil:
				f.skip(t.Name, t.Err)
			default:
				info := Info{Name: t.Name, DType: t.DType, Shape: t.Shape, Bytes: t.Bytes, Stored: t.Stored, Tied: first[t.View]}
				f.addTensor(tensor{Info: info, fill: t.Read, raw: t.ReadRaw, hidden: hidden})
				if t.View != nil {
					first[t.View] = cmp.Or(info.Tied, f.tensors[len(f.tensors)-1].Name)
				}
			}
		}
	}
	if l.Note != "" {
		f.note("%s", l.Note)
	}
}
