package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// SlowList is a list that waited for storage, where no line gives its size or another reason.
var SlowList = &Rule{
	ID: "slow-list", Label: "slow list", Detect: onlyIn(model.InList), Subject: itsReader, Refine: nameCollection,
	Words: Words{
		Phrase: "a slow list", Of: "by",
		Title:  "Slow lists: %s",
		Detail: "No smaller call to etcd was slow meanwhile, and no line says why these were.",
		Next:   "Have the client use an informer, pages (limit) or selectors, and delete the objects that nobody needs. " + objectsMetric + " counts them.",
	},
}
