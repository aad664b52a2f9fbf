# Makes any base image fit for sandboxes: Python, pip, uv, git, and an ordinary user.

usable_python() {
    for python in python3 /usr/bin/python3; do
        "$python" -c 'import ensurepip, sys; assert sys.version_info >= (3, 9); print(sys.executable)' \
            2>/dev/null && return
    done
    return 1
}

missing=""
for program in git bash; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
if ! usable_python >/dev/null; then
    missing="$missing python3"
    if command -v apt-get >/dev/null; then missing="$missing python3-venv"; fi
fi
[ -z "$missing" ] || install_packages ca-certificates $missing

mkdir -p /opt/bench/tool /workspace /home/bench /usr/local/bin

# The supervisor's interpreter. Official images ship no bytecode, which slows every start.
ln -sf "$(readlink -f "$(usable_python)")" /opt/bench/python
stdlib=$(/opt/bench/python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
/opt/bench/python -m compileall -qq -j0 -x '/(tests?|lib2to3|idlelib)/' "$stdlib" || true

# The project's environment, which also sees the packages that the base image came with.
python3 -m venv /opt/bench/venv
python3 -c 'import site; print("\n".join(site.getsitepackages()))' \
    > "$(echo /opt/bench/venv/lib/python*/site-packages)/base-image.pth"

if ! command -v uv >/dev/null; then
    /opt/bench/venv/bin/pip install --quiet --no-cache-dir --target /tmp/uv uv
    mv /tmp/uv/bin/uv /tmp/uv/bin/uvx /usr/local/bin/
    rm -r /tmp/uv
fi

echo 'bench:x:10001:10001::/home/bench:/bin/bash' >> /etc/passwd
echo 'bench:x:10001:' >> /etc/group
chown -R 10001:10001 /opt/bench/venv /opt/bench/tool /workspace /home/bench
