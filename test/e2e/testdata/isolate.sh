#!/usr/bin/env bash
# Runs a command as on a machine of its own. It is the first process of new
# mount, network, PID and cgroup namespaces, so all that it starts ends with it.
set -euo pipefail
[ $$ = 1 ] || { echo "isolate.sh is for the tests, which run it under unshare" >&2; exit 1; }

hostname cp1
ip link set lo up
ip address add 192.0.2.10/32 dev lo      # the kubelet refuses 127.0.0.1
echo 1 >/proc/sys/net/ipv4/ip_forward    # of this namespace alone

for dir in /run /var/log /var/lib /opt; do mount -t tmpfs tmpfs $dir; done
cp -a /etc /run/etc
mount --bind /run/etc /etc
rm -rf /etc/kubernetes /etc/cni /etc/containerd /etc/machine-id
echo 0123456789abcdef0123456789abcdef >/etc/machine-id

# The kubelet would set these for the whole machine. It is shown the values it wants.
mount --bind -o ro /proc/sys /proc/sys
for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
	file=$(mktemp -p /run)
	echo "${setting#*=}" >"$file"
	mount --bind "$file" "/proc/sys/${setting%=*}"
done

# Mounted again, each hierarchy has the caller's cgroup as its root.
while read -r _ dir type options _; do
	umount "$dir"
	mount -t "$type" -o "$options" "$type" "$dir"
done <<<"$(awk '$3 ~ /^cgroup2?$/' /proc/mounts)"
mount --make-rshared /

# Not exec: the shell stays to collect the containers' ended shims.
"$@"
exit
