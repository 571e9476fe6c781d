"""Real Hive metastores that ask for Kerberos."""

import hive_servers
import pyarrow as pa
import pytest
from kdc import REALM
from launch import save_site

import paimon_go

SCHEMA = pa.schema({"id": pa.int64()})
SASL = {"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": f"hive/localhost@{REALM}"}


@pytest.fixture(
    scope="module", params=[(2, "authentication"), (4, "privacy")], ids=lambda kind: "hive{}-{}".format(*kind)
)
def options(request, tmp_path_factory, kdc):
    (release, protection), home = request.param, tmp_path_factory.mktemp("hive")
    hadoop = {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": protection}
    save_site(home / "core-site.xml", hadoop | {"hadoop.security.auth_to_local": "DEFAULT"})
    own = {"hive.metastore.kerberos.keytab.file": kdc.keytab("hive/localhost"), "java.security.krb5.conf": kdc.conf}
    with hive_servers.running(release, home, SASL | own) as server:
        yield SASL | {
            "metastore": "hive",
            "uri": server.uri,
            "warehouse": str(home / "warehouse"),
            "lock.enabled": "true",
            "hive.metastore.client.connect.retry.delay": "1ms",
        }


def round_trip(options, name):
    """The table's entry is too large for one of SASL's frames."""
    catalog = paimon_go.Catalog(options)
    table = catalog.create_table(f"db.{name}", SCHEMA, options={f"my.note{n}": "x" * 3000 for n in range(30)})
    table.append([{"id": 1}])
    table.add_column("more", pa.string())
    return catalog.get_table(f"db.{name}").scan().to_arrow().to_pylist()


def list_databases(options):
    return paimon_go.Catalog(options).list_databases()


def test_a_keytab(options, keytab, in_realm):
    assert in_realm(round_trip, options | keytab, "by_keytab") == [{"id": 1, "more": None}]


def test_a_ticket_cache_and_the_host_from_the_uri(options, kdc, in_realm):
    kdc.kinit("bob", kdc.directory / "cache")
    by_host = {
        "hive.metastore.kerberos.principal": "hive/_HOST",
        "uri": options["uri"].replace("127.0.0.1", "localhost"),
    }
    assert in_realm(round_trip, options | by_host, "by_ticket") == [{"id": 1, "more": None}]


def test_what_is_wrong_with_a_login_is_named(options, keytab, kdc, in_realm):
    kdc.keytab("other/localhost")
    for wrong, cause in [
        ({"hive.metastore.sasl.enabled": "false"}, "may expect Kerberos"),
        ({"security.kerberos.login.principal": "nobody"}, "needs Kerberos.*no usable key of nobody"),
        ({"hive.metastore.kerberos.principal": "other/localhost"}, "did not take the Kerberos login of alice"),
        ({"hadoop.rpc.protection": "integrity"}, "the server asks for the protection"),
    ]:
        with pytest.raises(paimon_go.StorageError, match=cause):
            in_realm(list_databases, options | keytab | wrong)
