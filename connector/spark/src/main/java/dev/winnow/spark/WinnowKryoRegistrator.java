package dev.winnow.spark;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.people.TicketIndex;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.serializer.KryoRegistrator;

/**
 * For {@code spark.kryo.registrator}. Spark's Kryo can make neither records nor the JDK's immutable
 * collections, so it is to leave those to Java's own serialisation.
 */
public final class WinnowKryoRegistrator implements KryoRegistrator {
  @Override
  public void registerClasses(Kryo kryo) {
    Stream.of(
            Record.class,
            TicketIndex.class,
            Ledger.class,
            List.of().getClass(),
            List.of(1).getClass(),
            Set.of().getClass(),
            Set.of(1).getClass())
        .forEach(type -> kryo.addDefaultSerializer(type, JavaSerializer.class));
  }
}
