package mq

import "boqd/internal/mq/mqi"

// CanOpen opens and closes an object, which is when MQ checks authority.
func (s *Session) CanOpen(object mqi.Object, options mqi.OpenOptions) error {
	h, err := s.working.open(object, options)
	if err != nil {
		return err
	}
	return s.working.closeHandle(h)
}

// Inquire reads attributes of an object.
func (s *Session) Inquire(object mqi.Object, selectors ...mqi.Selector) (mqi.Attributes, error) {
	return s.working.inquireOnce(object, selectors...)
}

// Resolve returns the queue behind an alias, or else the object itself.
func (s *Session) Resolve(object mqi.Object) (mqi.Object, error) { return s.working.resolve(object) }

// ChannelCarries reports whether the channel accepts a buffer of the given length.
// Its MAXMSGL cannot be inquired, but a longer buffer fails a browse.
func (s *Session) ChannelCarries(length int) (bool, error) {
	b, err := s.Browse()
	if err != nil {
		return false, err
	}
	defer b.Close()
	if _, _, err = b.advance(make([]byte, length)); mqi.ReasonOf(err) == mqi.DataLengthError {
		return false, nil
	}
	return err == nil, err
}
