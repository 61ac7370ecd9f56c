// The analog inputs and the 1.1 V bandgap, read in turn without waiting for the converter.
#pragma once
#include "pins.h"
#include "protocol.h"

namespace analog {

const uint8_t BANDGAP_MUX = 0x1E;

// The pins, then the bandgap, from which the host works out the reference, then the multiplexer's Y1-Y3.
const uint8_t BANDGAP = ANALOG_INPUTS;
uint16_t counts[BANDGAP + 1 + MULTIPLEXED_INPUTS];
uint8_t current;
bool settled, hasMultiplexer;

void select(uint8_t index) {
  current = index;
  settled = false;
  uint8_t way = index > BANDGAP ? index - BANDGAP : 0;
  for (uint8_t bit = 0; bit < sizeof MULTIPLEXER_PINS; bit++) digitalWrite(MULTIPLEXER_PINS[bit], way >> bit & 1);
  ADMUX = _BV(REFS0) | (index == BANDGAP ? BANDGAP_MUX : ANALOG_PINS[way ? 0 : index] - A0);
}

void begin() {
  pinMode(MULTIPLEXER_FITTED_PIN, INPUT_PULLUP);
  for (uint8_t i = 0; i < 20; i++) digitalRead(MULTIPLEXER_FITTED_PIN);  // 50 µs, for the pull-up to raise an open pin
  hasMultiplexer = digitalRead(MULTIPLEXER_FITTED_PIN) == LOW;
  // Driven in any case, so that a multiplexer whose wire to ground has come off stays at Y0.
  for (uint8_t pin : MULTIPLEXER_PINS) pinMode(pin, OUTPUT);
  select(0);
  ADCSRA |= _BV(ADSC);
}

// Call once a millisecond. The first reading after a switch still holds some of the last input: drop it.
void poll() {
  // Not ADSC: by the datasheet, each idle sleep starts a conversion, so that the converter is often busy.
  if (!(ADCSRA & _BV(ADIF))) return;
  uint16_t count = ADC;
  if (settled) {
    counts[current] = count;
    select((current + 1) % (BANDGAP + 1 + hasMultiplexer * MULTIPLEXED_INPUTS));
  } else {
    settled = true;
  }
  ADCSRA |= _BV(ADSC) | _BV(ADIF);  // writing a one clears the flag
}

uint32_t multiplexed() {
  uint32_t packed = 0;
  for (uint8_t way = MULTIPLEXED_INPUTS; way > 0; way--) packed = packed << 10 | counts[BANDGAP + way];
  return packed;
}

}  // namespace analog
