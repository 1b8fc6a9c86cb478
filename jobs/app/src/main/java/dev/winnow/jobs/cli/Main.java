package dev.winnow.jobs.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.Job;
import dev.winnow.spark.version.SparkVersion;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;

/** The jar's entry point. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    PrintWriter out =
        new PrintWriter(new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8));
    PrintWriter err = new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true);
    // Spark copies system properties into its event log, and this one has the keys of --keys a,b.
    System.setProperty("sun.java.command", Main.class.getName());
    // Whatever else prints, standard output stays fit to be parsed.
    System.setOut(System.err);
    try {
      // Before any class that another Spark could not link.
      SparkVersion.requireSupported();
    } catch (InvalidInputException e) {
      err.println("winnow: " + e.getMessage());
      System.exit(Job.Status.BAD_INPUT.exitStatus);
    }
    int status;
    try (Sessions sessions = new Sessions()) {
      status = new CommandLineTool(sessions::open, out, err).run(arguments);
    }
    // A cluster manager takes an exit, even with 0, for a failure of the application.
    if (status != 0) {
      System.exit(status);
    }
  }
}
