package hadoopconf

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Load returns the configuration that Java Paimon would have under some options. From the weakest to the strongest, it
// takes core-site.xml and hdfs-site.xml from under HADOOP_HOME, from HADOOP_CONF_DIR and from the option
// hadoop-conf-dir, and then the options that start with "hadoop.", without that prefix.
func Load(options map[string]string) (*Conf, error) {
	reader := option.Read(options)
	source := option.HadoopConfLoader.Get(reader)
	if err := reader.Err(); err != nil {
		return nil, err
	}
	conf := &Conf{}
	if source != "option" {
		for _, dir := range environmentDirs() {
			if _, err := conf.addSiteFiles(dir); err != nil {
				return nil, err
			}
		}
	}
	if location := strings.TrimSpace(option.HadoopConfDir.Get(reader)); location != "" && source != "env" {
		if err := conf.addNamedDir(location); err != nil {
			return nil, err
		}
	}
	// As options these have "hadoop." twice, and are often written with one. Passing over them would weaken security.
	for _, key := range []string{"hadoop.security.authentication", "hadoop.rpc.protection"} {
		if value := options[key]; strings.TrimSpace(value) != "" {
			conf.Set(key, value)
		}
	}
	for key, value := range options {
		if name, ok := strings.CutPrefix(key, option.HadoopPrefix); ok {
			conf.Set(name, value)
		}
	}
	return conf, nil
}

func environmentDirs() (dirs []string) {
	if home := strings.TrimSpace(os.Getenv("HADOOP_HOME")); home != "" {
		dirs = append(dirs, filepath.Join(home, "conf"), filepath.Join(home, "etc", "hadoop"))
	}
	if dir := strings.TrimSpace(os.Getenv("HADOOP_CONF_DIR")); dir != "" {
		dirs = append(dirs, strings.TrimPrefix(dir, "file://"))
	}
	return dirs
}

func (c *Conf) addSiteFiles(dir string) (found bool, _ error) {
	return c.AddFiles(filepath.Join(dir, "core-site.xml"), filepath.Join(dir, "hdfs-site.xml"))
}

// addNamedDir refuses a directory without the files. Java passes over it, and so a slip leads to another cluster.
func (c *Conf) addNamedDir(location string) error {
	dir, err := LocalPath(option.HadoopConfDir.Key, location)
	if err != nil {
		return err
	}
	found, err := c.addSiteFiles(dir)
	if err == nil && !found {
		return fault.InvalidArgument.Errorf("the option %s names %s, which holds no core-site.xml or hdfs-site.xml",
			option.HadoopConfDir.Key, dir)
	}
	return err
}

// LocalPath returns the absolute path that an option names, which may start with ~ or file:.
func LocalPath(key, location string) (string, error) {
	path, err := storage.Normalize(strings.TrimSpace(location))
	if err == nil && storage.Scheme(path) != "" {
		return "", fault.Unsupported.Errorf("the option %s names %s; only a local path is supported", key, path)
	}
	return path, err
}

// User returns whom Hadoop would take this process for without Kerberos, or "" if it has no name.
func User() string {
	if name := strings.TrimSpace(os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return os.Getenv("USER")
}
