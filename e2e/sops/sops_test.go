// Package sops tests the sops stage on files that the real sops encrypted.
package sops

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"argocd-chain/e2e/harness"
)

var (
	keyFile  = filepath.Join(harness.Root(), "plugins", "sops", "testdata", "throwaway.agekey")
	keyEnv   = []string{"SOPS_AGE_KEY_FILE=" + keyFile}
	stranger = filepath.Join(harness.Root(), "examples", "sops", "throwaway.agekey")
)

func recipients(t *testing.T, file string) []string {
	return regexp.MustCompile(`age1\w+`).FindAllString(harness.ReadFile(t, file), -1)
}

// sops runs one of the real program's commands on a file, under a creation rule.
func sops(t *testing.T, rule, command, name, text string) harness.Result {
	config := harness.WriteFile(t, "config.yaml", "creation_rules: [{"+rule+"}]")
	return harness.Command{Path: harness.Tool(t, "sops"), Args: []string{"--config", config, command, harness.WriteFile(t, name, text)}, Env: keyEnv}.Run(t)
}

func TestFilesEqualSopsDecrypt(t *testing.T) {
	own, other := recipients(t, keyFile), recipients(t, stranger)[0]
	age := "age: '" + other + "," + own[1] + "'"
	for name, rule := range map[string]string{
		"default":                   age,
		"unencrypted_suffix":        age + ", unencrypted_suffix: _secret",
		"encrypted_suffix":          age + ", encrypted_suffix: _secret",
		"unencrypted_regex":         age + ", unencrypted_regex: '^(a|d|k1|kind|text)$'",
		"encrypted_regex":           age + ", encrypted_regex: '^(data|stringData|b|k0|A|numbers)$'",
		"unencrypted_comment_regex": age + ", unencrypted_comment_regex: '^ mark'",
		"encrypted_comment_regex":   age + ", encrypted_comment_regex: '^ mark'",
		"mac_only_encrypted":        age + ", mac_only_encrypted: true",
		"all key groups":            fmt.Sprintf("key_groups: [{age: [%s]}, {age: [%s, %s]}]", own[0], other, own[1]),
		"two of three key groups":   fmt.Sprintf("shamir_threshold: 2, key_groups: [{age: [%s]}, {age: [%s]}, {age: [%s]}]", other, own[0], own[1]),
	} {
		t.Run(name, func(t *testing.T) {
			plain := maps.Clone(awkward)
			random := rand.New(rand.NewPCG(uint64(len(rule)), 1))
			for i := range 8 {
				plain[fmt.Sprintf("random%d.yaml", i)] = randomYAML(random, "", 3)
			}
			encrypted, want := harness.Files{}, map[string]string{}
			for name, text := range plain {
				made := sops(t, rule, "encrypt", name, text).Output(t)
				opened := sops(t, rule, "decrypt", name, made)
				// sops may move a marking comment as it writes, and then fails its own MAC.
				if opened.ExitCode != 0 && strings.Contains(rule, "comment_regex") && strings.HasPrefix(name, "random") {
					wantRefused(t, name, made)
					continue
				}
				encrypted[name], want[name] = made, opened.Output(t)
			}
			for _, lineEnd := range []string{"\n", "\r\n"} {
				for name, got := range decryptAll(t, encrypted, lineEnd) {
					if got != want[name] {
						t.Errorf("%s with %q:\ngot:\n%s\nwant:\n%s", name, lineEnd, got, want[name])
					}
				}
			}
		})
	}
}

func wantRefused(t *testing.T, name, encrypted string) {
	dir := harness.TempDir(t)
	harness.Files{name: encrypted, "chain.yaml": harness.ChainFile("stages: [{sops: {files: [" + name + "]}}]")}.WriteTo(t, dir)
	if result := (harness.Command{Args: []string{"render"}, Dir: dir, Env: keyEnv}).Run(t); !strings.Contains(result.Stderr, "cannot decrypt") {
		t.Errorf("sops refuses %s, but the stage says: %s", name, result.Stderr)
	}
}

// decryptAll reads the stage's results out of a Secret that kustomize makes of them.
func decryptAll(t *testing.T, encrypted harness.Files, lineEnd string) map[string]string {
	names, err := json.Marshal(slices.Sorted(maps.Keys(encrypted)))
	if err != nil {
		t.Fatal(err)
	}
	files := harness.Files{
		"chain.yaml":         harness.ChainFile(fmt.Sprintf("stages: [{sops: {files: %s}}, {kustomize: {}}]", names)),
		"kustomization.yaml": fmt.Sprintf("secretGenerator: [{name: all, files: %s, options: {disableNameSuffixHash: true}}]", names),
	}
	for name, text := range encrypted {
		files[name] = text
		if !strings.Contains(text, "\r") { // as git's autocrlf decides
			files[name] = strings.ReplaceAll(text, "\n", lineEnd)
		}
	}
	dir := harness.TempDir(t)
	files.WriteTo(t, dir)
	objects := harness.Command{Args: []string{"render"}, Dir: dir, Env: keyEnv}.Run(t).Objects(t)
	decrypted := map[string]string{}
	for name := range encrypted {
		data, err := base64.StdEncoding.DecodeString(fmt.Sprint(objects.Field(t, "Secret/all", "data", name)))
		if err != nil {
			t.Fatal(err)
		}
		decrypted[name] = string(data)
	}
	return decrypted
}

func TestKeysBelongToProjects(t *testing.T) {
	const secret, plain = "hunter2-secret", "{password: hunter2-secret, user_unencrypted: shop}"
	encrypted := sops(t, "age: "+recipients(t, keyFile)[0], "encrypt", "secrets.yaml", plain).Output(t)
	files := harness.Files{
		"chain.yaml":            harness.ChainFile("stages: [{sops: {files: [secrets.yaml]}}, {helm: {valueFiles: [secrets.yaml]}}]"),
		"Chart.yaml":            "{apiVersion: v2, name: db, version: 1.0.0}",
		"templates/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: {{ b64enc .Values.password }} }}",
	}
	reference := harness.TempDir(t)
	files.WriteTo(t, reference)
	want := harness.Command{
		Path: harness.Tool(t, "helm4"), Args: []string{"template", "demo", reference, "--values", harness.WriteFile(t, "plain.yaml", plain)},
	}.Run(t).Objects(t)

	files["secrets.yaml"] = encrypted
	policy := fmt.Sprintf("keys: [{ageFile: %q, projects: [shop]}, {ageFile: %q, projects: [blog]}]", keyFile, stranger)
	for _, server := range []harness.Server{harness.Serve, harness.Stock} {
		t.Run(server.String(), func(t *testing.T) {
			argo := harness.Start(t, harness.Options{Server: server, Policy: policy, SidecarEnv: keyEnv})
			app := harness.App{Repo: harness.NewRepo(t, files), Project: "shop", Source: harness.ByChain}
			fails := func(project string, parts ...string) {
				t.Helper()
				app.Project = project
				_, err := argo.Render(t, app)
				harness.WantError(t, err, parts...)
				if strings.Contains(err.Error()+argo.Chain.Log(), secret) {
					t.Errorf("the secret is in the error or the log: %v", err)
				}
			}
			harness.Equal(t, want, argo.MustRender(t, app))
			fails("blog", `chain.yaml:3: stage 1 (sops): cannot decrypt "secrets.yaml"`, "no age key for age1", "sops updatekeys")
			fails("other", "no age key", "`keys`")

			app.Repo.Commit(t, harness.Files{"templates/fail.yaml": `{{ fail (print "bad password " .Values.password) }}`})
			fails("shop", "bad password ***")
			app.Repo.Commit(t, harness.Files{"secrets.yaml": strings.Replace(encrypted, "user_unencrypted: shop", "user_unencrypted: root", 1)})
			fails("shop", `"secrets.yaml"`, "MAC does not match", "sops edit")
		})
	}
}
