package dev.winnow.integration.storage

import java.nio.file.{Files, Path}
import java.util.UUID

import org.apache.commons.io.file.PathUtils
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileUtil, Path => HadoopPath}
import org.apache.hadoop.hdfs.MiniDFSCluster

/** A storage system, started on loopback when it is first used. */
trait Store {

  /** Hadoop's settings for a client. */
  def settings: Map[String, String] = Map.empty

  /** A place in which nothing is stored yet. */
  def newLocation(): String

  /** Copies all that is stored under a location, by another client than Winnow's. */
  def download(location: String, to: Path): Unit = {
    val from = new HadoopPath(location)
    val configuration = new Configuration
    require(FileUtil.copy(from.getFileSystem(configuration), from, to.toFile, false, configuration))
  }
}

object Store {
  private[storage] lazy val scratch: Path = {
    val directory = Files.createTempDirectory("winnow-stores")
    sys.addShutdownHook(PathUtils.deleteDirectory(directory): Unit)
    directory
  }

  object LocalDisk extends Store {
    def newLocation(): String = scratch.resolve(UUID.randomUUID.toString).toString
  }

  final class Hdfs extends Store with AutoCloseable {
    private val cluster = {
      val configuration = new Configuration
      configuration.set("dfs.namenode.fs-limits.min-block-size", "0")
      new MiniDFSCluster.Builder(configuration, scratch.resolve("hdfs").toFile).build()
    }

    def newLocation(): String = s"${cluster.getURI}/${UUID.randomUUID}"

    def close(): Unit = cluster.shutdown()
  }
}
