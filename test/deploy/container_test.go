package deploy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// container stands a directory in for the image's file system.
type container struct {
	root    string
	environ []string
}

func newContainer(t *testing.T) *container {
	block := regexp.MustCompile(`(?m)^ENV ((?:.*\\\n)*.*)`).FindSubmatch(read(t, "Dockerfile"))
	require.NotNil(t, block)
	return &container{t.TempDir(), strings.Fields(strings.ReplaceAll(string(block[1]), `\`, ""))}
}

func (c *container) mount(t *testing.T, path, content string) {
	write(t, filepath.Join(c.root, path), c.relocate(content))
}

func (c *container) set(name, value string) { c.environ = append(c.environ, name+"="+value) }

func (c *container) relocate(text string) string {
	return strings.NewReplacer("/run/secrets/", c.root+"/run/secrets/", "/etc/boqd/", c.root+"/etc/boqd/").Replace(text)
}

func (c *container) settings(t *testing.T) config.Settings {
	var source config.Source
	for _, variable := range c.environ {
		source.Environ = append(source.Environ, c.relocate(variable))
	}
	settings, err := config.Load(source)
	require.NoError(t, err)
	return settings
}

func TestImageDefaults(t *testing.T) {
	c := newContainer(t)
	c.mount(t, "/etc/boqd/boqd.yaml", string(read(t, "config.example.yaml")))
	c.set("BOQD_CONFIG", "/etc/boqd/boqd.yaml")
	settings := c.settings(t)

	assert.Equal(t, ":8080", settings.Dashboard.Listen)
	assert.Equal(t, "sqlite:/var/lib/boqd/boqd.db", settings.DatabaseURL.Reveal())
	assert.Contains(t, c.environ, "BOQD_REQUIRE_DURABLE_STORAGE=1")
	assert.NotRegexp(t, `(?im)^\s*VOLUME\b`, string(read(t, "Dockerfile")), "an anonymous volume would pass the storage check")
}

func TestComposeLeavesTheLicenceToTheUser(t *testing.T) {
	t.Parallel()
	cmd := tool(t, "docker-compose", "config")
	cmd.Env = append(os.Environ(), "MQ_LICENSE=")
	said, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(said), "set MQ_LICENSE=accept")
}

func TestComposeServicesFitTogether(t *testing.T) {
	t.Parallel()
	var project struct {
		Services map[string]struct {
			Environment map[string]string
			Secrets     []struct{ Source string }
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
		Secrets map[string]struct{ File string }
	}
	cmd := tool(t, "docker-compose", "config", "--format", "json")
	cmd.Env = append(os.Environ(), "MQ_LICENSE=accept")
	require.NoError(t, json.Unmarshal(output(t, cmd), &project))

	for name, service := range project.Services {
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}

	c := newContainer(t)
	for name, value := range project.Services["boqd"].Environment {
		c.set(name, value)
	}
	for _, secret := range project.Services["boqd"].Secrets {
		content, err := os.ReadFile(project.Secrets[secret.Source].File)
		require.NoError(t, err)
		c.mount(t, "/run/secrets/"+secret.Source, string(content))
	}
	settings := c.settings(t)

	assert.NotEmpty(t, settings.Dashboard.Password)
	assert.NotEmpty(t, settings.Password)
	assert.Equal(t, project.Services["mq"].Environment["MQ_QMGR_NAME"], settings.QueueManagerName)
	postgres := project.Services["postgres"].Environment
	assert.Contains(t, settings.DatabaseURL.Reveal(), postgres["POSTGRES_USER"]+":"+postgres["POSTGRES_PASSWORD"]+"@postgres/")
	mqsc := string(read(t, "deploy/compose/queues.mqsc"))
	for _, queue := range []string{settings.BackoutQueueName, settings.QueueName} {
		assert.Contains(t, mqsc, "DEFINE QLOCAL('"+queue+"')")
	}
}
