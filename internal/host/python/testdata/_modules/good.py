import os
import time
from concurrent.futures import ThreadPoolExecutor

import salt.utils.http


def echo(item):
    """Return the argument."""
    return item


def call_back(text):
    return __salt__["test.echo"](text)


def round_trip(text):
    return __salt__["slsutil.renderer"](string="{{ salt['good.echo'](text) }}", default_renderer="jinja", text=text)


def pid():
    return os.getpid()


def wait(folder):
    os.mkdir(os.path.join(folder, str(os.getpid())))
    time.sleep(600)


def count():
    __context__["count"] = __context__.get("count", 0) + 1
    return __context__["count"]


def litter():
    found = [os.getcwd(), os.umask(0o777), os.environ.get("LITTER"), __opts__.get("litter"), dict(__context__)]
    os.chdir("/")
    os.environ["LITTER"] = __opts__["litter"] = __context__["litter"] = "left"
    return found


def threads():
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(call_back, range(8)))


def post(url):
    return salt.utils.http.query(url, "POST", data=b'{"a": 1}', decode=True, decode_type="json", status=True, opts=__opts__)
