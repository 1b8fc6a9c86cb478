<?xml version="1.0" encoding="UTF-8"?>
<!-- Some version of Spark with its own dependencies, and nothing of Winnow's build. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.winnow</groupId>
  <artifactId>some-spark</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala}</artifactId>
      <version>${spark}</version>
    </dependency>
  </dependencies>
</project>
