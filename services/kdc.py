"""A real MIT Kerberos key distribution centre on 127.0.0.1, with all its files in one directory."""

import os
import subprocess
from pathlib import Path

from launch import INSTALLED, await_start, is_listening

from s3_servers import free_ports

REALM = "PAIMON.TEST"
PREFIX = INSTALLED / "krb5"


class Kdc:
    """Use it in a `with` block. `conf` is the krb5.conf for KRB5_CONFIG and for -Djava.security.krb5.conf."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.conf = self.directory / "krb5.conf"
        (self.port,) = free_ports(1)
        self.conf.write_text(f"""
[libdefaults]
    default_realm = {REALM}
    dns_lookup_kdc = false
    dns_lookup_realm = false
    dns_canonicalize_hostname = false
    rdns = false
    udp_preference_limit = 1
[realms]
    {REALM} = {{
        kdc = 127.0.0.1:{self.port}
    }}
""")
        profile = self.directory / "kdc.conf"
        profile.write_text(f"""
[realms]
    {REALM} = {{
        kdc_listen = 127.0.0.1:{self.port}
        kdc_tcp_listen = 127.0.0.1:{self.port}
        database_name = {self.directory}/principals
        key_stash_file = {self.directory}/stash
    }}
[logging]
    kdc = FILE:{self.directory}/kdc.log
""")
        self._environment = {**os.environ, "KRB5_CONFIG": str(self.conf), "KRB5_KDC_PROFILE": str(profile)}

    def __enter__(self):
        self._run("sbin/kdb5_util", "create", "-s", "-r", REALM, "-P", "master")
        self._process = subprocess.Popen([PREFIX / "sbin/krb5kdc", "-n"], env=self._environment)
        await_start(self._process, lambda: is_listening(self.port), self.directory / "kdc.log")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def keytab(self, principal):
        """Create a principal such as `alice` or `nn/localhost` on first use, and return the path of its keytab."""
        path = self.directory / f"{principal.replace('/', '_')}.keytab"
        if not path.exists():
            self._run("sbin/kadmin.local", "add_principal", "-randkey", "+requires_preauth", principal)
            self._run("sbin/kadmin.local", "ktadd", "-k", path, principal)
        return path

    def kinit(self, principal, cache, lifetime="1h"):
        """Put a ticket into the cache file."""
        self._run("bin/kinit", "-k", "-t", self.keytab(principal), "-c", cache, "-l", lifetime, principal)

    def _run(self, program, *arguments):
        done = subprocess.run([PREFIX / program, *arguments], env=self._environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
