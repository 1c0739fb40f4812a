// Mirrors helm.sh/helm/v4@v4.3.3: pkg/engine/lookup_func.go

package helmchart

import (
	"context"
	"encoding/base64"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"argocd-chain/chain"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/host"
	"argocd-chain/chain/rendering"
)

// liveObjects is a render's access to the destination cluster.
type liveObjects struct {
	ctx  context.Context
	step *chain.Step
	// known holds each answer as text, since a template may change the map that it is given.
	known map[host.LookupCall][]byte
	// failure is the last error whole: text/template keeps only an error's text.
	failure *fault.Error
}

func newLiveObjects(ctx context.Context, step *chain.Step) *liveObjects {
	return &liveObjects{ctx: ctx, step: step, known: map[host.LookupCall][]byte{}}
}

// withHint gives the error of a template the hint of the lookup that caused it, if one did.
func (l *liveObjects) withHint(err error) error {
	if l == nil || l.failure == nil {
		return err
	}
	return fault.From(err).Hint("%s", l.failure.Remedy)
}

// lookup is the template function.
func (l *liveObjects) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	call := host.LookupCall{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	body, err := l.ask(call)
	fields := map[string]any{}
	if err == nil && body != nil {
		fields, err = decodeLive(body, name == "")
	}
	if err != nil {
		l.failure = fault.From(fault.Within(err, "cannot look up %.300s", describeLookup(call)))
		return nil, fault.New("%s", l.failure.Cause)
	}
	return fields, nil
}

func describeLookup(call host.LookupCall) string {
	if call.Name != "" {
		return path.Join(call.Kind, call.Namespace, call.Name)
	}
	return strings.TrimSuffix("each "+call.Kind+" in "+call.Namespace, " in ")
}

func (l *liveObjects) ask(call host.LookupCall) ([]byte, error) {
	if body, isKnown := l.known[call]; isKnown {
		return body, nil
	}
	l.step.Volatile("a Helm template calls lookup")
	result, err := l.step.Host.Lookup(l.ctx, call)
	if fault.HasCode(err, host.NoLogin) && l.step.MayStandIn() {
		l.step.NoteStandIn(rendering.StandIn{Source: "the cluster (" + describeLookup(call) + ")", Why: fault.From(err).Cause + ", so lookup finds nothing"})
	} else if err != nil {
		return nil, err
	}
	l.known[call] = result.Body
	l.note(call, gjson.ParseBytes(result.Body))
	return result.Body, nil
}

// note makes all that was read data for later stages. What Secrets and ConfigMaps hold is masked
// too. The rest is not, or no message could name an object or a port.
func (l *liveObjects) note(call host.LookupCall, found gjson.Result) {
	l.step.NoteDecrypted(appendStrings(nil, found)...)
	if call.APIVersion != "v1" || call.Kind != "Secret" && call.Kind != "ConfigMap" {
		return
	}
	objects := []gjson.Result{found}
	if call.Name == "" {
		objects = found.Get("items").Array()
	}
	for _, o := range objects {
		for _, field := range []string{"data", "binaryData"} {
			for _, value := range o.Get(field).ForEach {
				l.step.Conceal(value.Str)
				if decoded, err := base64.StdEncoding.DecodeString(value.Str); err == nil && (call.Kind == "Secret" || field == "binaryData") {
					l.step.Conceal(string(decoded))
				}
			}
		}
	}
}

func appendStrings(all []string, value gjson.Result) []string {
	switch value.Type {
	case gjson.String:
		return append(all, value.Str)
	case gjson.JSON:
		for _, child := range value.ForEach {
			all = appendStrings(all, child)
		}
	}
	return all
}

// decodeLive gives what Helm's client does: whole numbers as int64, and a kind in each item of a list.
func decodeLive(body []byte, isList bool) (fields map[string]any, err error) {
	if isList {
		var list unstructured.UnstructuredList
		err = list.UnmarshalJSON(body)
		fields = list.UnstructuredContent()
	} else {
		err = kubejson.Unmarshal(body, &fields)
	}
	if err != nil { // it may quote the object
		return nil, fault.New("the cluster's answer is no Kubernetes object")
	}
	return fields, nil
}
