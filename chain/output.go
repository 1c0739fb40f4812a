package chain

import (
	"slices"

	"argocd-chain/chain/fault"
	"argocd-chain/chain/object"
	"argocd-chain/chain/subst"
	"argocd-chain/chain/workcopy"
)

// unreadOutput is a file of objects that are in no stream until a stage reads it.
type unreadOutput struct {
	stage *plannedStage
	name  string // with links resolved
}

func (x *execution) writeOutput(stage *plannedStage, objects []object.Object) error {
	files := x.at.Files
	for _, o := range objects {
		// They leave the stream, where an error's redaction would find them.
		x.conceal(SecretValues(o))
	}
	text, err := object.YAML(objects)
	if err == nil {
		err = files.WriteFile(stage.output, subst.NewOrigins(x.origins).Requote(text))
	}
	if err != nil {
		return stage.place(fault.List{x.at.Unreadable("output", x.at.Rel(stage.output), err).At("output")})
	}
	name, err := files.Resolve(stage.output)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(x.unread, func(u unreadOutput) bool { return u.name == name }); i >= 0 {
		return stage.place(fault.List{fault.New("output %q replaces that of %s, which nothing has read", x.at.Rel(stage.output), x.unread[i].stage.label()).
			At("output").Hint("give each stage its own file")})
	}
	x.unread = append(x.unread, unreadOutput{stage: stage, name: name})
	return nil
}

// noteReads settles the outputs that a stage read. One that it only rewrote, as
// envsubst does, still needs a reader.
func (x *execution) noteReads(stage *plannedStage, before *workcopy.FS) {
	x.unread = slices.DeleteFunc(x.unread, func(u unreadOutput) bool {
		return before.WasRead(u.name) && (stage.role != Modifier || !x.at.Files.WrittenSince(before, u.name))
	})
}

func (x *execution) checkOutputsRead() error {
	var faults fault.List
	for _, u := range x.unread {
		faults = append(faults, u.stage.place(fault.List{
			fault.New("no later stage reads output %q, so its objects would be lost", x.at.Rel(u.stage.output)).At("output").
				Hint("list the file in a later stage or a kustomization, or remove output"),
		})...)
	}
	return faults.Err()
}
