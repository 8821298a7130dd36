package sim

import (
	"maps"

	"boqd/internal/mq/mqi"
)

type (
	numbers = map[mqi.Selector]int
	texts   = map[mqi.Selector]string
)

// inquire answers what it can. With warning 2068 the selectors that do not fit the queue's type are left out.
func (s *session) inquire(id mqi.Handle, selectors []mqi.Selector) (mqi.Attributes, outcome) {
	answers := mqi.Attributes{Numbers: numbers{}, Texts: texts{}}
	return answers, s.do(Call{Verb: "MQINQ"}, id, func() (result outcome) {
		h, refusal := s.use(id, mqi.OpenInquire, mqi.NotOpenForInquire)
		if refusal != mqi.None {
			return failed(refusal)
		}
		known := s.qm.attributes()
		if h.opened != nil {
			known = h.opened.attributes()
		}
		for _, selector := range selectors {
			if n, ok := known.Numbers[selector]; ok {
				answers.Numbers[selector] = n
			} else if text, ok := known.Texts[selector]; ok {
				answers.Texts[selector] = text
			} else if h.opened != nil && h.opened.couldHave(selector) {
				result = warned(mqi.SelectorNotForType)
			} else {
				return failed(mqi.SelectorError)
			}
		}
		return result
	})
}

func (qm *QueueManager) attributes() mqi.Attributes {
	return mqi.Attributes{
		Numbers: numbers{mqi.MaxMessageLength: qm.spec.MaxMessageLength, mqi.MaxUncommitted: qm.spec.MaxUncommitted},
		Texts:   texts{mqi.QueueManagerName: qm.name, mqi.QueueManagerIdentifier: qm.name + "_" + qm.identifier[:12]},
	}
}

// attributes are those of the definition itself: an alias does not answer for its base.
func (q *queue) attributes() mqi.Attributes {
	a := mqi.Attributes{Numbers: numbers{mqi.QueueType: mqi.RemoteQueue, mqi.InhibitPut: oneIf(q.spec.InhibitPut)}}
	switch {
	case q.spec.Remote:
	case q.spec.AliasOf != "":
		maps.Copy(a.Numbers, numbers{mqi.QueueType: mqi.AliasQueue, mqi.InhibitGet: oneIf(q.spec.InhibitGet)})
		a.Texts = texts{mqi.BaseQueueName: q.spec.AliasOf}
	default:
		maps.Copy(a.Numbers, q.localNumbers())
		a.Texts = texts{mqi.BackoutQueueName: q.spec.BackoutQueue}
	}
	return a
}

func (q *queue) localNumbers() numbers {
	return numbers{
		mqi.QueueType:        mqi.LocalQueue,
		mqi.InhibitGet:       oneIf(q.spec.InhibitGet),
		mqi.CurrentDepth:     q.depth(),
		mqi.MaxDepth:         q.spec.MaxDepth,
		mqi.MaxMessageLength: q.spec.MaxMessageLength,
		mqi.OpenInputCount:   q.inputHandles,
		mqi.BackoutThreshold: q.spec.BackoutThreshold,
	}
}

// couldHave reports whether some type of queue has the attribute.
func (q *queue) couldHave(selector mqi.Selector) bool {
	_, local := q.localNumbers()[selector]
	return local || selector == mqi.BaseQueueName || selector == mqi.BackoutQueueName
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
