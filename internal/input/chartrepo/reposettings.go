package chartrepo

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/helmpath"
)

// repoSettings is what helm repo add writes to repositories.yaml. Its pass_credentials_all is left
// out on purpose: a login never goes to another host.
type repoSettings struct {
	URL        string `yaml:"url"`
	Username   string `yaml:"username"`
	Password   string `yaml:"password"`
	CertFile   string `yaml:"certFile"`
	KeyFile    string `yaml:"keyFile"`
	CAFile     string `yaml:"caFile"`
	SkipVerify bool   `yaml:"insecure_skip_tls_verify"`
}

// findSettings returns the zero value for a repository that the user has not added to Helm.
func findSettings(repo *url.URL) (repoSettings, error) {
	all, err := readSettings(cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")))
	if err != nil {
		return repoSettings{}, err
	}
	for _, settings := range all {
		address, err := url.Parse(settings.URL)
		if err != nil || origin(address) != origin(repo) || strings.TrimRight(address.Path, "/") != repo.Path {
			continue
		}
		if settings.Username == "" && address.User != nil {
			settings.Username = address.User.Username()
			settings.Password, _ = address.User.Password()
		}
		return settings, nil
	}
	return repoSettings{}, nil
}

func readSettings(path string) ([]repoSettings, error) {
	const remedy = "\n  mend the file, or set HELM_REPOSITORY_CONFIG to another"
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w"+remedy, err)
	}
	var file struct{ Repositories []repoSettings }
	if yaml.Unmarshal(content, &file) != nil {
		// The parser's message may quote a password.
		return nil, fmt.Errorf("%s is not a valid list of Helm repositories"+remedy, path)
	}
	return file.Repositories, nil
}

func (s repoSettings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.SkipVerify}
	if s.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(s.CertFile, cmp.Or(s.KeyFile, s.CertFile))
		if err != nil {
			return nil, fmt.Errorf("client certificate %s: %w\n  correct certFile and keyFile in Helm's repositories.yaml", s.CertFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if s.CAFile != "" {
		roots, err := systemRootsAnd(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("CA %s: %w\n  correct caFile in Helm's repositories.yaml", s.CAFile, err)
		}
		config.RootCAs = roots
	}
	return config, nil
}

// systemRootsAnd keeps the system's roots, as a private index may point to archives on a public host.
func systemRootsAnd(caFile string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errors.New("it holds no PEM certificate")
	}
	return roots, nil
}
