package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// APIServer is any other of the apiserver's known steps.
var APIServer = &Rule{
	ID: "apiserver", Label: "apiserver's own work",
	Detect:  onlyIn(model.InCompute | model.InOwnWork | model.InAdmission | model.InAuth),
	Subject: func(w *model.Wait) Subject { return Subject{Name: w.Step} },
	Words: Words{
		Phrase: "the apiserver's own work", Of: "in the step",
		Title:  `Time inside the apiserver, in "%s"`,
		Detail: "A step times the work before its name: reading the request, admission (with any webhook call under 500 ms), encoding or encryption.",
		Next: "Give the apiserver more CPU, and no CPU limit. If the step is admission, narrow the rules of webhooks and admission policies: " +
			"apiserver_admission_step_admission_duration_seconds shows their time.",
	},
}
