# shellcheck shell=bash
# Installs, starts and stops the servers of scripts/platforms. Everything that they write is in $folder.

# shellcheck source=scripts/lib/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

moto_version=5.2.1
start_patience_seconds=120
folder=
# The names of the servers that were started, latest first.
servers=()

need_platforms() {
  export PATH=$PATH:/usr/sbin:/sbin
  need_apt nsenter util-linux
  need_apt python3 python3
  need_apt dockerd docker.io
  need_apt docker docker-cli
  need_apt docker-registry docker-registry
  need_conda trivy scanners 'trivy=0.70' 'grype=0.110'
  need_conda grype scanners 'trivy=0.70' 'grype=0.110'
  need_static_busybox
  need_moto
  need_platform_programs
}

# Enough for start_kubernetes.
need_platform_programs() {
  need_apt ip iproute2
  need_apt openssl openssl
  use_cached platforms || true
  local program
  for program in etcd kube-apiserver kube-controller-manager kubectl helm nomad docker-compose; do
    need_conda "$program" platforms etcd 'kubernetes-server=1.34' 'kubernetes-client=1.34' kubernetes-helm \
      'nomad=1.11' docker-compose
  done
}

# The only program in the tests' images, so it can depend on no library.
need_static_busybox() {
  have busybox && ! ldd "$(command -v busybox)" >/dev/null 2>&1 || apt_install busybox-static ||
    fail "A statically linked busybox is missing. Install it (Debian: busybox-static) and run this again."
}

need_moto() {
  local extra=${GOLIASH_MOTO_EXTRA:-}
  moto=$cache/moto-$moto_version${extra:+-$extra}
  need_venv "${moto##*/}" "moto[awslambda${extra:+,$extra}]==$moto_version" flask flask-cors
}

# free_port VARIABLE: none of these servers can bind port 0. The range is below those that the kernel hands out.
free_port() {
  next_port=${next_port:-$((10000 + RANDOM % 9000))}
  while ((next_port++)) && [[ -n $(ss -Htan "sport = :$next_port") ]]; do :; done
  printf -v "$1" %d "$next_port"
}

# start NAME [as_root] COMMAND...: in a session of its own, so that Ctrl+C leaves the order of stopping to us.
start() {
  local name=$1 runner=(env)
  shift
  if [[ $1 == as_root ]]; then
    runner=(as_root env "PATH=$PATH")
    shift
  fi
  servers=("$name" "${servers[@]}")
  # shellcheck disable=SC2016
  "${runner[@]}" setsid --fork sh -c 'echo $$ >"$0" && exec "$@"' "$folder/$name.pid" "$@" \
    >"$folder/$name.log" 2>&1 </dev/null
  until [[ -s $folder/$name.pid ]]; do sleep 0.05; done
}

# Without an init process to reap it, a server that has ended stays in the process table.
is_running() { grep -qs '^State:\s*[^Z[:space:]]' "/proc/$(<"$folder/$1.pid")/status"; }

# wait_for NAME COMMAND...
wait_for() {
  local name=$1 deadline=$((SECONDS + start_patience_seconds))
  shift
  until "$@" >/dev/null 2>&1; do
    if ! is_running "$name" || ((SECONDS > deadline)); then
      fail "$name did not start. Its log ends:"$'\n'"$(tail -n 20 "$folder/$name.log")"
    fi
    sleep 0.5
  done
}

start_kubernetes() {
  local etcd_port peer_port port token
  free_port etcd_port
  free_port peer_port
  free_port port
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$folder/tokens.csv"
  openssl genrsa -out "$folder/accounts.key" 2048 2>/dev/null

  start etcd etcd --data-dir "$folder/etcd" --unsafe-no-fsync --listen-peer-urls "http://127.0.0.1:$peer_port" \
    --listen-client-urls "http://127.0.0.1:$etcd_port" --advertise-client-urls "http://127.0.0.1:$etcd_port"
  start kube-apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$etcd_port" --cert-dir "$folder/kube" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" --endpoint-reconciler-type none \
    --token-auth-file "$folder/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file "$folder/accounts.key" \
    --service-account-signing-key-file "$folder/accounts.key"

  export KUBECONFIG=$folder/kubeconfig KUBECACHEDIR=$folder/kube-cache
  cat >"$KUBECONFIG" <<EOF
{
  "apiVersion": "v1",
  "kind": "Config",
  "current-context": "test",
  "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
  "users": [{"name": "admin", "user": {"token": "$token"}}],
  "clusters": [{
    "name": "test",
    "cluster": {"server": "https://127.0.0.1:$port", "certificate-authority": "$folder/kube/apiserver.crt"}
  }]
}
EOF
}

# There is no kubelet, so pods stay pending until a test sets their status.
start_controllers() {
  start kube-controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false \
    --secure-port 0 --kube-api-qps 500 --kube-api-burst 1000 \
    --controllers deployment,replicaset,statefulset,daemonset,job,cronjob,serviceaccount,garbagecollector,namespace
}

start_moto() {
  local port
  free_port port
  export AWS_ENDPOINT_URL=http://127.0.0.1:$port AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
  export AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
  start moto env MOTO_EC2_LOAD_DEFAULT_AMIS=false \
    "$moto/bin/python" "$root/scripts/lib/moto_server.py" -H 127.0.0.1 -p "$port"
}

# In a network namespace of its own the engine can neither pull an image nor touch the host's bridges.
start_docker() {
  network=${folder##*/}
  if [[ -n ${GOLIASH_PLATFORMS_ISOLATED:-} ]]; then
    # The caller has made one for everything, so that containers can reach the other servers.
    as_root ip netns attach "$network" $$
  else
    as_root ip netns add "$network"
  fi
  as_root ip -n "$network" link set lo up
  export DOCKER_HOST=unix://$folder/docker.sock DOCKER_CONFIG=$folder/docker-client
  echo '{}' >"$folder/docker.json"
  start dockerd as_root nsenter "--net=/run/netns/$network" dockerd --config-file "$folder/docker.json" \
    --data-root "$folder/docker" --exec-root "$folder/run" --pidfile "$folder/run.pid" --host "$DOCKER_HOST" \
    --group "$(id -gn)" --containerd-namespace "$network" --storage-driver vfs --iptables=false --bridge none
  wait_for dockerd docker version
  docker swarm init --advertise-addr 127.0.0.1 >/dev/null
}

# One address and one storage, both in the engine's network and outside it.
start_registry() {
  local port
  free_port port
  export GOLIASH_TEST_REGISTRY=127.0.0.1:$port
  mkdir "$folder/registry"
  cat >"$folder/registry.yaml" <<EOF
version: "0.1"
storage: {filesystem: {rootdirectory: "$folder/registry"}}
http: {addr: "$GOLIASH_TEST_REGISTRY"}
EOF
  start registry docker-registry serve "$folder/registry.yaml"
  [[ -n ${GOLIASH_PLATFORMS_ISOLATED:-} ]] ||
    start engine-registry as_root nsenter "--net=/run/netns/$network" docker-registry serve "$folder/registry.yaml"
}

start_nomad() {
  local http rpc serf
  free_port http
  free_port rpc
  free_port serf
  cat >"$folder/nomad.hcl" <<EOF
bind_addr            = "127.0.0.1"
data_dir             = "$folder/nomad"
disable_update_check = true
log_level            = "info"
acl { enabled = true }
ports {
  http = $http
  rpc  = $rpc
  serf = $serf
}
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
client {
  # Some virtual machines report no clock speed.
  cpu_total_compute = 8000
  options = {
    # These would probe cloud metadata addresses and the default ports of other programs.
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "docker"
  }
}
plugin "docker" {
  config {
    endpoint               = "$DOCKER_HOST"
    disable_log_collection = true
    gc { image = false }
  }
}
EOF
  export NOMAD_ADDR=http://127.0.0.1:$http NOMAD_TOKEN
  NOMAD_TOKEN=$(</proc/sys/kernel/random/uuid)
  start nomad as_root nomad agent -dev -config "$folder/nomad.hcl"
  echo "$NOMAD_TOKEN" >"$folder/nomad.token"
  wait_for nomad nomad acl bootstrap "$folder/nomad.token"
}

nomad_runs_containers() {
  [[ $(nomad node status -self -t '{{.Status}} {{(index .Drivers "docker").Healthy}}') == "ready true" ]]
}

# stop NAME SIGNAL
stop() {
  local deadline=$((SECONDS + 30))
  is_running "$1" && as_root kill "-$2" "$(<"$folder/$1.pid")"
  while is_running "$1"; do
    ((SECONDS < deadline)) || as_root kill -KILL "$(<"$folder/$1.pid")"
    sleep 0.1
  done
}

stop_platforms() {
  set +e
  trap '' INT TERM HUP
  local name
  for name in "${servers[@]}"; do
    # These two have containers to end and mounts to undo. The others hold nothing worth a wait.
    if [[ $name == dockerd || $name == nomad ]]; then stop "$name" TERM; else stop "$name" KILL; fi
  done
  [[ -z ${network:-} ]] || as_root ip netns delete "$network"
  grep -o " $folder/[^ ]*" /proc/mounts | sort -r | while read -r mount; do as_root umount "$mount"; done
  as_root rm -rf --one-file-system "$folder"
}
