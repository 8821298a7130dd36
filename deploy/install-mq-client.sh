#!/bin/sh
# Unpacks IBM's redistributable MQ client, which is under IBM's licence, into /opt/mqm.
# It is left whole, since IBM does not support a trimmed one.
#
#   MQ_VERSION  the release; IBM may withdraw those that it no longer supports
#   MQ_URL      a copy of the archive to use instead of IBM's site
#   MQ_SHA256   the checksum that the archive must have
set -eu

site=https://public.dhe.ibm.com/ibmdl/export/pub/software/websphere/messaging/mqdev/redist
archive=$(mktemp)
trap 'rm -f "$archive"' EXIT

curl --fail --silent --show-error --location --retry 3 --output "$archive" \
	"${MQ_URL:-$site/${MQ_VERSION:-9.4.5.0}-IBM-MQC-Redist-LinuxX64.tar.gz}"
found=$(sha256sum <"$archive" | cut -d ' ' -f 1)
echo "The archive's SHA-256 is $found"
if [ "$found" != "$(echo "${MQ_SHA256:-$found}" | tr A-F a-f)" ]; then
	echo "MQ_SHA256 is $MQ_SHA256, so nothing was unpacked" >&2
	exit 1
fi

mkdir -p /opt/mqm
tar --extract --gzip --no-same-owner --file "$archive" --directory /opt/mqm
chmod -R a+rX /opt/mqm
