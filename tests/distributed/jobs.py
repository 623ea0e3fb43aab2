"""Starts the processes of a job, on loopback or in network namespaces made for it."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")


def free_addresses(count):
    with contextlib.ExitStack() as stack:
        holders = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{holder.getsockname()[1]}" for holder in holders]


@contextlib.contextmanager
def processes():
    """Gives a function that starts `stillflow run`, and ends whatever is left."""
    started = []

    def start(*arguments, inside=(), **variables):
        command = [*inside, sys.executable, "-m", "stillflow", "run", "--tf=1.15", "--python=3", *map(str, arguments)]
        environment = os.environ | {"STILLFLOW_CLUSTER_TIMEOUT": "120"} | variables
        started.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        return started[-1]

    try:
        yield start
    finally:
        for process in started:
            process.terminate()
            process.wait()
            process.stderr.close()


def errors_of(process, status=0):
    text = process.communicate(timeout=200)[1]
    assert process.returncode == status, text
    return text


def report(path):
    return json.loads(path.read_text())


@contextlib.contextmanager
def two_hosts():
    """Gives, for each of two linked namespaces, its address and the command that enters it."""
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])) or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this machine does not let a test make network namespaces")
    with contextlib.ExitStack() as stack:

        def hold(*command):
            holder = subprocess.Popen(
                [*command, "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            stack.enter_context(holder).stdout.readline()
            return holder.pid, ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]

        _, first = hold(*unshare)
        other, second = hold(*first, "unshare", "--net")
        link = ["ip", "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", str(other)]
        if subprocess.run([*first, *link]).returncode:
            pytest.skip("this machine does not let a test link network namespaces")
        hosts = [("10.0.0.1", first), ("10.0.0.2", second)]
        for address, inside in hosts:
            script = f"address add {address}/24 dev wire\nlink set wire up\nlink set lo up\n"
            subprocess.run([*inside, "ip", "-batch", "-"], input=script, text=True, check=True)
        yield hosts
