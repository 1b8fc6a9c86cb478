# shellcheck shell=bash
# Sourced by the scripts that check the packaged jar. It leaves them in an empty directory outside
# the checkout, which is removed when they end.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jar=$root/jobs/target/winnow.jar

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a command, and shows what it wrote to standard error only if it fails.
quietly() {
  local log status=0
  log=$(mktemp "$scratch/log.XXXXXX")
  "$@" 2>"$log" || status=$?
  if ((status != 0)); then
    sed '/ INFO /d' "$log" | tail -n 80 >&2
    fail "exit status $status from $1"
  fi
}

# Sets $python and $SPARK_HOME to those of conda-forge's PySpark, which is a stock Spark.
use_stock_spark() {
  local prefix
  prefix=$("$root/integration/environment" spark)
  python=$prefix/bin/python
  SPARK_HOME=$("$python" -c 'import pyspark; print(pyspark.__path__[0])')
  export SPARK_HOME PYSPARK_PYTHON=$python
}

# Prints the class path of a POM's dependencies. Further arguments go to Maven.
classpath_of() {
  mvn -B -q -f "$@" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath \
    "-Dmdep.outputFile=$scratch/classpath" >&2 && cat "$scratch/classpath"
}

# Compiles one Java file against a class path, into application.jar.
package_application() {
  javac -proc:none -cp "$2" -d classes "$1"
  jar --create --file application.jar -C classes .
}

[[ -f $jar ]] || (cd "$root" && mvn -B -q -Dquick -Dmaven.test.skip package >&2)

unset WINNOW_WAREHOUSE SPARK_HOME SPARK_CONF_DIR SPARK_REMOTE
export SPARK_LOCAL_IP=127.0.0.1 AWS_EC2_METADATA_DISABLED=true PYTHONDONTWRITEBYTECODE=1
# These JVMs are too short-lived to gain from the optimising compiler.
export SPARK_SUBMIT_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
