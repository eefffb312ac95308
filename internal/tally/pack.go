package tally

import (
	"encoding/binary"
	"slices"
)

// A batch is the records of one step. Its encoding never outlives the process. Each record
// begins with the number of its kind, and the first of a kind spells it out. Times count from
// the start of the step, so that a batch can be moved to another year or zone as a whole.

// batchBytes is the size at which a batch is full.
const batchBytes = 16 << 10

// StepOf returns the start of the step that holds a time.
func StepOf(at int64) int64 { return at - (at%Step+Step)%Step }

// A Packer makes one batch after another. Its zero value is ready to use.
type Packer struct {
	packed []byte
	// kinds has the hashes of those that the batch has spelled out.
	kinds   []uint64
	scratch []byte
}

// Add takes a record, whose line is that many after the batch's first.
func (p *Packer) Add(r *Record, line int) {
	hash := r.Caller.hash ^ (r.Target.hash + uint64(r.Options))
	b, kind := p.packed, slices.Index(p.kinds, hash)
	if kind >= 0 {
		b = binary.AppendUvarint(b, uint64(kind))
	} else {
		p.scratch = append(appendTexts(p.scratch[:0], r.Group, r.Resource, r.Subresource), byte(r.Options))
		b = binary.AppendUvarint(b, uint64(len(p.kinds)))
		b = binary.AppendUvarint(b, uint64(len(r.packed)+len(p.scratch)))
		b = append(append(b, r.packed...), p.scratch...)
		p.kinds = append(p.kinds, hash)
	}
	took := r.At - r.Start
	if r.Start == 0 {
		took = unknown
	}
	b = binary.LittleEndian.AppendUint64(b, r.ID)
	b = binary.LittleEndian.AppendUint64(b, uint64(took))
	b = binary.LittleEndian.AppendUint32(b, uint32(r.At-StepOf(r.At)))
	b = binary.LittleEndian.AppendUint32(b, uint32(line))
	b = binary.LittleEndian.AppendUint32(b, r.Selector)
	b = binary.LittleEndian.AppendUint16(b, uint16(min(r.Code, 999)))
	p.packed = appendTexts(append(b, byte(r.Marks)), r.Namespace, r.Name)
}

const (
	// fixedBytes is the size of a record's numbers.
	fixedBytes = 8 + 8 + 4 + 4 + 4 + 2 + 1
	// unknown is the duration of a request that has none.
	unknown = -1
)

// Full reports whether the batch should end.
func (p *Packer) Full() bool { return len(p.packed) >= batchBytes }

// Finish returns the batch, and begins another.
func (p *Packer) Finish() string {
	batch := string(p.packed)
	p.packed, p.kinds = p.packed[:0], p.kinds[:0]
	return batch
}

func appendTexts(b []byte, texts ...string) []byte {
	for _, text := range texts {
		text = text[:min(len(text), LongestText)]
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// An unpacker is the rest of a batch.
type unpacker string

func (u *unpacker) take(n int) string {
	taken := (*u)[:n]
	*u = (*u)[n:]
	return string(taken)
}

func (u *unpacker) number() (n int) {
	for shift := 0; ; shift += 7 {
		c := u.take(1)[0]
		n |= int(c&0x7f) << shift
		if c < 0x80 {
			return n
		}
	}
}

func (u *unpacker) text() string { return u.take(u.number()) }

// request reads what follows a record's kind, given the start of the step and the batch's first line.
func (u *unpacker) request(r *Request, step int64, line int) {
	var b [fixedBytes]byte
	copy(b[:], u.take(fixedBytes))
	r.id = binary.LittleEndian.Uint64(b[:])
	r.elapsed = int64(binary.LittleEndian.Uint64(b[8:]))
	r.At = step + int64(binary.LittleEndian.Uint32(b[16:]))
	r.Line = line + int(int32(binary.LittleEndian.Uint32(b[20:])))
	r.Selector = binary.LittleEndian.Uint32(b[24:])
	r.Code = int(binary.LittleEndian.Uint16(b[28:]))
	r.marks = Marks(b[30])
	r.Namespace, r.Name = u.text(), u.text()
}

// kind reads a kind that is spelled out.
func (u unpacker) kind() *Kind {
	k := new(Kind)
	for _, text := range []*string{&k.Verb, &k.User, &k.UserAgent, &k.Address, &k.Group, &k.Resource, &k.Subresource} {
		*text = u.text()
	}
	k.Options = Options(u[0])
	return k
}
