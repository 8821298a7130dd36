package deploy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const overlays = "deploy/kubernetes/overlays"

// secretKeys are those that docs/deployment.md has the user create.
var secretKeys = map[string]string{
	"database-url": "postgres://boqd@db.example.com/boqd", "mq-password": "for the queue manager", "admin-password": "for the dashboard",
}

type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Replicas int
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     pod
		}
	}
}

type pod struct {
	Containers []struct {
		Env    []struct{ Name, Value string }
		Mounts []struct {
			Name    string
			Path    string `yaml:"mountPath"`
			SubPath string `yaml:"subPath"`
		} `yaml:"volumeMounts"`
	}
	Volumes []struct {
		Name      string
		Secret    *struct{}
		ConfigMap *struct{ Name string } `yaml:"configMap"`
	}
}

func render(t *testing.T, overlay string) map[string]resource {
	byKind := map[string]resource{}
	decoder := yaml.NewDecoder(bytes.NewReader(output(t, tool(t, "kustomize", "build", filepath.Join(overlays, overlay)))))
	for {
		var r resource
		err := decoder.Decode(&r)
		if errors.Is(err, io.EOF) {
			return byKind
		}
		require.NoError(t, err)
		byKind[r.Kind] = r
	}
}

func (p pod) container(t *testing.T, configMap resource) *container {
	files := map[string]map[string]string{}
	for _, volume := range p.Volumes {
		if volume.Secret != nil {
			files[volume.Name] = secretKeys
		} else if volume.ConfigMap != nil && volume.ConfigMap.Name == configMap.Metadata.Name {
			files[volume.Name] = configMap.Data
		}
	}
	require.Len(t, p.Containers, 1)
	c := newContainer(t)
	for _, mount := range p.Containers[0].Mounts {
		for name, content := range files[mount.Name] {
			c.mount(t, filepath.Join(mount.Path, name), content)
		}
	}
	for _, variable := range p.Containers[0].Env {
		c.set(variable.Name, variable.Value)
	}
	return c
}

func TestOverlaysShareADatabaseAndNothingElse(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(filepath.Join(root, overlays))
	require.NoError(t, err)
	require.NotEmpty(t, entries)

	taken := map[string]bool{}
	for _, overlay := range entries {
		resources := render(t, overlay.Name())
		template := resources["Deployment"].Spec.Template
		settings := template.Spec.container(t, resources["ConfigMap"]).settings(t)

		assert.Equal(t, secretKeys["database-url"], settings.DatabaseURL.Reveal())
		assert.Equal(t, secretKeys["admin-password"], settings.Dashboard.Password.Reveal())

		own := []string{"label " + template.Metadata.Labels["app.kubernetes.io/instance"]}
		for _, queue := range settings.EachQueue() {
			assert.Equal(t, secretKeys["mq-password"], queue.Password.Reveal())
			own = append(own, "queue "+queue.FullQueueName())
		}
		for kind, r := range resources {
			own = append(own, kind+" "+r.Metadata.Name)
		}
		for _, name := range own {
			assert.False(t, taken[name], "two overlays have the %s", name)
			taken[name] = true
		}
	}
}

func TestTheEstatesSettingsReachItsRunningPods(t *testing.T) {
	t.Parallel()
	resources := render(t, "estate")
	deployment := resources["Deployment"].Spec
	settings := deployment.Template.Spec.container(t, resources["ConfigMap"]).settings(t)
	assert.Greater(t, len(settings.EachQueue()), 1)
	assert.Equal(t, 2, deployment.Replicas)

	assert.Equal(t, "boqd-estate", resources["ConfigMap"].Metadata.Name, "a name with a hash rolls the pods at each change")
	for _, mount := range deployment.Template.Spec.Containers[0].Mounts {
		assert.Empty(t, mount.SubPath, "Kubernetes never updates a file that is mounted by itself")
	}
}
