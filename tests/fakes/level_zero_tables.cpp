// How the real loader finds the functions in level_zero.cpp.
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t /*version*/, ze_global_dditable_t* table) {
  table->pfnInit = zeInit;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t /*version*/, ze_driver_dditable_t* table) {
  table->pfnGet = zeDriverGet;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t /*version*/, ze_device_dditable_t* table) {
  table->pfnGet = zeDeviceGet;
  table->pfnGetSubDevices = zeDeviceGetSubDevices;
  table->pfnGetProperties = zeDeviceGetProperties;
  table->pfnGetMemoryProperties = zeDeviceGetMemoryProperties;
  table->pfnPciGetPropertiesExt = zeDevicePciGetPropertiesExt;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t /*version*/, zes_device_dditable_t* table) {
  table->pfnGetProperties = zesDeviceGetProperties;
  table->pfnPciGetProperties = zesDevicePciGetProperties;
  table->pfnEnumMemoryModules = zesDeviceEnumMemoryModules;
  table->pfnProcessesGetState = zesDeviceProcessesGetState;
  table->pfnEnumTemperatureSensors = zesDeviceEnumTemperatureSensors;
  table->pfnEnumPowerDomains = zesDeviceEnumPowerDomains;
  table->pfnGetState = zesDeviceGetState;
  table->pfnPciGetStats = zesDevicePciGetStats;
  table->pfnEnumFrequencyDomains = zesDeviceEnumFrequencyDomains;
  table->pfnEnumRasErrorSets = zesDeviceEnumRasErrorSets;
  table->pfnEnumFabricPorts = zesDeviceEnumFabricPorts;
  table->pfnEnumEngineGroups = zesDeviceEnumEngineGroups;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetMemoryProcAddrTable(ze_api_version_t /*version*/, zes_memory_dditable_t* table) {
  table->pfnGetProperties = zesMemoryGetProperties;
  table->pfnGetState = zesMemoryGetState;
  table->pfnGetBandwidth = zesMemoryGetBandwidth;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetTemperatureProcAddrTable(ze_api_version_t /*version*/,
                                           zes_temperature_dditable_t* table) {
  table->pfnGetState = zesTemperatureGetState;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetPowerProcAddrTable(ze_api_version_t /*version*/, zes_power_dditable_t* table) {
  table->pfnGetProperties = zesPowerGetProperties;
  table->pfnGetLimits = zesPowerGetLimits;
  table->pfnGetEnergyCounter = zesPowerGetEnergyCounter;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetEngineProcAddrTable(ze_api_version_t /*version*/, zes_engine_dditable_t* table) {
  table->pfnGetProperties = zesEngineGetProperties;
  table->pfnGetActivity = zesEngineGetActivity;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetFrequencyProcAddrTable(ze_api_version_t /*version*/,
                                         zes_frequency_dditable_t* table) {
  table->pfnGetProperties = zesFrequencyGetProperties;
  table->pfnGetState = zesFrequencyGetState;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetRasProcAddrTable(ze_api_version_t /*version*/, zes_ras_dditable_t* table) {
  table->pfnGetProperties = zesRasGetProperties;
  table->pfnGetState = zesRasGetState;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesGetFabricPortProcAddrTable(ze_api_version_t /*version*/,
                                          zes_fabric_port_dditable_t* table) {
  table->pfnGetState = zesFabricPortGetState;
  return ZE_RESULT_SUCCESS;
}
