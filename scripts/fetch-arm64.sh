#!/bin/sh
# Unpacks Debian's arm64 kernel, shell and libraries for the guest tests. It installs nothing, and
# keeps its own package lists.
# Usage: fetch-arm64.sh DIRECTORY
set -eu

packages="busybox-static libdw-dev libelf-dev libiberty-dev libdeflate-dev libzstd-dev liblzma-dev
          zlib1g-dev libexpat1-dev libjansson-dev"

mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
cd "$1"
root=$PWD
[ "$(cat unpacked 2>/dev/null)" != "$packages" ] || exit 0

arm64() {
    tool=$1
    shift
    "$tool" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$root/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt" "$@"
}

echo "Fetching Debian's arm64 packages into $1"
arm64 apt-get -qq update
kernel=$(arm64 apt-cache depends linux-image-cloud-arm64 | awk '/Depends/ { print $2; exit }')
# shellcheck disable=SC2086 # the list is to be split
arm64 apt-get -qq download "$kernel" $packages
for package in *.deb; do
    case $package in
    linux-image-*) dpkg-deb --fsys-tarfile "$package" | tar -x --wildcards './boot/vmlinuz-*' ;;
    *) dpkg-deb -x "$package" . ;;
    esac
    rm "$package"
done
echo "$packages" >unpacked
